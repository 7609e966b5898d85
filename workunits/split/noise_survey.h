// Measures a unit's noise against frequency, in ways that signals do not disturb.
// Powers are densities: white noise of power 1 has 1 in every bin. Bins run from -0.5 of the rate.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/lane_fft.h"
#include "workunits/split/band_samples.h"

namespace chirpgrid {

struct NoiseSurvey {
  std::vector<float> floor;
  double mean_power = 0;  // Of everything.
};

// It does not change, so threads may share it.
class NoiseSurveyor {
 public:
  // For units of so many recorded samples. If they have been through a filter, these are its gains
  // in amplitude, at 2048 or more even steps from -0.5 on.
  NoiseSurveyor(int64_t samples, std::span<const float> filter_gains);

  [[nodiscard]] NoiseSurvey survey(const BandSamples& samples) const;

 private:
  // Returns how many spectra went into the means. One that is partly masked counts for less.
  double average_spectra(const BandSamples& samples, std::vector<std::vector<float>>& means) const;
  [[nodiscard]] std::vector<float> without_lines(const std::vector<float>& steady,
                                                 double spectra) const;

  int bins_;
  int first_bin_;  // Outside these the band's filter hides the noise, and the floor is level.
  int end_bin_;
  LaneFft fft_;
  std::vector<float> window_;
  std::vector<float> white_;  // What white noise of power 1 gives before the filter.
};

}  // namespace chirpgrid
