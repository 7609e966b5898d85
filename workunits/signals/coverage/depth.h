// How deep the search of a unit goes.

#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "workunits/detection_types.h"

namespace chirpgrid {

struct SearchDepth {
  double max_drift_hz_per_s = 0;  // The fastest that any FFT length is searched to, either way.
  uint32_t longest_fft_length = 0;
  double longest_fft_s = 0;
  std::map<v1::Detection::Type, double> thresholds{};  // For each type that is sought.
  // The tone that is found half of the time if it lasts for the unit, over the noise in 1 Hz. It is
  // absent if no tones are sought.
  std::optional<double> weakest_cn0_db_hz{};
};

}  // namespace chirpgrid
