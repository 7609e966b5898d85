#pragma once

#include <cstdint>
#include <optional>

namespace chirpgrid::clean {

// What cleaning needs to know of the search that follows it.
struct CleaningSettings {
  double center_hz = 0;  // The sky frequency of the band's centre.
  int64_t longest_fft = 0;
  double max_drift_hz_per_s = 0;
  // A strong signal has the type spike unless the search for its own type is on.
  bool pulses = false;
  bool triplets = false;
  std::optional<double> beam_crossing_s;  // For Gaussians.
};

}  // namespace chirpgrid::clean
