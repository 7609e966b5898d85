// How deep a unit's search goes, as the split chose it.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/split/search_settings.h"

namespace chirpgrid::server {

struct SearchDepth {
  struct Threshold {
    std::string_view type;
    std::optional<double> value;  // Absent if that type is not sought.
  };

  uint32_t longest_fft_length = 0;
  double longest_fft_s = 0;
  std::vector<Threshold> thresholds;  // One for each type of signal.
  // The tone that is found half of the time if it lasts for the unit, over the noise in 1 Hz. It is
  // absent if no spikes are sought.
  std::optional<double> weakest_cn0_db_hz;
};

// `settings` are those that the unit was made with.
SearchDepth depth_of(const v1::Unit& unit, const SearchSettings& settings);

// A search is only as deep as its shallowest unit.
void keep_shallowest(std::optional<SearchDepth>& kept, SearchDepth depth);

// The fastest drift that any of its FFT lengths is searched to, either way.
double drift_limit_hz_per_s(const v1::Unit& unit);

}  // namespace chirpgrid::server
