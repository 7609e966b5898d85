// Brings noise that differs across the band to one level.
//
// Whatever is done to the samples at one moment splatters across the band, and would bury a
// receiver's stop band, or the quiet beside a wide signal. Whitening comes later and is exact, but
// it cannot measure across so great a range.

#pragma once

#include <vector>

#include "workunits/dsp/clean/excision.h"

namespace chirpgrid::clean {

// Whether the noise is further from even than whitening can mend.
bool is_steep(const Band& band, const NoiseMap& noise);

// The band as it was before its tracks were subtracted.
struct Original {
  std::vector<Sample> samples;
  std::vector<float> floor;  // These two by bin of its screening spectrogram.
  std::vector<float> mean_powers;
};

struct Flattening {
  std::vector<Patch> humps;  // That were turned down.
  std::vector<float> gains;  // In power, by bin of the screening spectrogram.

  // Just below a steep fall of the noise, any click now rings like the burst of a tone.
  [[nodiscard]] bool is_at_a_cliff(double frequency) const;
};

// `screen` is the band's spectrogram. It may add gaps to the band.
Flattening flatten(Band& band, const Original& original, const Spectrogram& screen,
                   BlindMap& blind);

}  // namespace chirpgrid::clean
