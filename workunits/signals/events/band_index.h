// Finds things by the frequencies that they span.

#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "workunits/signals/catalogue.h"

namespace chirpgrid::events {

// It is quick while the bands are of like widths.
template <class Item>
class BandIndex {
 public:
  using Entry = std::pair<RecordedBand, Item>;

  BandIndex() = default;
  explicit BandIndex(std::vector<Entry> entries) : entries_(std::move(entries)) {
    std::ranges::stable_sort(entries_, {}, low_edge);
    for (const auto& [band, item] : entries_)
      widest_hz_ = std::max(widest_hz_, band.high_hz - band.low_hz);
  }

  // In order of their lower edges.
  [[nodiscard]] std::vector<const Item*> meeting(RecordedBand band) const {
    std::vector<const Item*> found;
    for (auto entry = std::ranges::lower_bound(entries_, band.low_hz - widest_hz_, {}, low_edge);
         entry != entries_.end() && entry->first.low_hz <= band.high_hz; ++entry) {
      if (entry->first.high_hz >= band.low_hz) found.push_back(&entry->second);
    }
    return found;
  }

 private:
  static double low_edge(const Entry& entry) { return entry.first.low_hz; }

  std::vector<Entry> entries_;
  double widest_hz_ = 0;
};

}  // namespace chirpgrid::events
