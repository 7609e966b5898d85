// The peaks of a spectrogram, from which tracks are followed.

#pragma once

#include <memory>
#include <vector>

#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

inline constexpr int64_t kShortestTrackLength = 64;

struct Peak {
  int64_t length = 0;  // Of its spectrum.
  int64_t start = 0;
  double frequency = 0;
  double ratio = 0;  // Its power over the noise.
  std::shared_ptr<const NoiseMap> noise;
};

// The narrow peaks that noise would hardly give: for each bin, at most its highest.
std::vector<Peak> find_peaks(const Spectrogram& spectrogram);

}  // namespace chirpgrid::clean
