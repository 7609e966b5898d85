// Signals that last, and are as rough as noise: data, speech, a noisy oscillator. They are too wide
// for a track, and too narrow for the whitening that follows cleaning to see.

#pragma once

#include <vector>

#include "workunits/dsp/clean/spectrogram.h"

namespace chirpgrid::clean {

struct HumpSearch {
  // Lines are sought in so many parts of the time, since one that drifts is a hump in the whole.
  int64_t parts;
  double sigmas;
  double least_height;
};
// Neither noise nor a slowly drifting tone near the threshold passes this.
inline constexpr HumpSearch kSureHumps{1, 5.5, 1.25};
// For a band that is busy with interference. A faint hump makes false alarms far likelier there.
// That outweighs the 2 dB that a weak tone can lose if it is turned down by mistake.
inline constexpr HumpSearch kLikelyHumps{8, 3.5, 1.1};

// For each bin, how many times the noise around it its mean power is; or 1, if that is no more than
// chance or a line would make it.
std::vector<float> hump_heights(const Band& band, const Spectrogram& spectrogram,
                                HumpSearch search);

// The same for humps of only a few bins, each with its peak, which would pass for a line.
std::vector<float> narrow_hump_heights(const Band& band, const Spectrogram& spectrogram);

}  // namespace chirpgrid::clean
