// A sum spans several slots and both polarisations, whose bands come one after another. The disk
// holds them until the last has come.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/open_file.h"
#include "workunits/split/layout.h"

namespace chirpgrid::tones {

// The latest slots of one stream. Threads may read at once, while none writes.
class BandSpool {
 public:
  BandSpool(const std::filesystem::path& folder, const StreamLayout& layout, int64_t slots_kept);

  void write(int64_t slot, int band, std::string_view samples);
  // A slot that is masked throughout has no samples.
  [[nodiscard]] std::optional<std::string> read(int64_t slot, int band, SampleRange samples) const;

 private:
  [[nodiscard]] int64_t place_of(int64_t slot, int band) const {
    return slot % slots_kept_ * bands_ + band;
  }

  OpenFile file_;
  int64_t bands_;
  int64_t slots_kept_;
  int64_t unit_bytes_;
  std::map<int64_t, int64_t> slot_in_place_;
};

}  // namespace chirpgrid::tones
