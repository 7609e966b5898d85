// A sum spans several slots and both polarisations, whose bands come one after another. The disk
// holds them until the last has come.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/open_file.h"
#include "workunits/split/layout.h"

namespace chirpgrid::tones {

// The latest slots of one stream. Threads may read at once, while none writes.
class BandSpool {
 public:
  BandSpool(const std::filesystem::path& folder, const StreamLayout& layout, int64_t slots_kept);

  void write(int64_t slot, int band, std::string_view samples, std::vector<SampleRange> gaps);
  // The parts of that range which are not masked. A slot that is masked throughout has none.
  [[nodiscard]] std::vector<SampleRange> recorded_parts(int64_t slot, int band,
                                                        SampleRange samples) const;
  [[nodiscard]] std::string read(int64_t slot, int band, SampleRange samples) const;

 private:
  [[nodiscard]] int64_t place_of(int64_t slot, int band) const {
    return slot % slots_kept_ * bands_ + band;
  }

  struct Held {
    int64_t slot = 0;
    std::vector<SampleRange> gaps;
  };

  OpenFile file_;
  int64_t bands_;
  int64_t slots_kept_;
  int64_t unit_bytes_;
  std::map<int64_t, Held> held_;  // By place.
};

}  // namespace chirpgrid::tones
