// Measures a unit's noise against frequency and time, in ways that signals do not disturb.
// Powers are densities: white noise of power 1 has 1 in every bin. Bins run from -0.5 of the rate.

#pragma once

#include <cstdint>
#include <vector>

#include "workunits/split/band_samples.h"
#include "workunits/split/octet_fft.h"

namespace chirpgrid {

// The main lobe of the survey's window reaches this many bins either way.
inline constexpr int kSurveyLobeBins = 4;

struct NoiseSurvey {
  int first_bin = 0;  // Outside these the band's filter hides the noise, and the floor is level.
  int end_bin = 0;
  // The mean spectra of equal stretches of time, as they would be without the band's filter. One
  // is empty if its stretch is all gaps.
  std::vector<std::vector<float>> stretches;
  double spectra_a_stretch = 0;
  std::vector<float> steady;  // Their median, which leaves out bursts and sweeps.
  std::vector<float> floor;   // That without its lines.
  double mean_power = 0;      // Of everything.
};

// It does not change, so threads may share it.
class NoiseSurveyor {
 public:
  // For units of so many recorded samples, which have or have not been through the band's filter.
  NoiseSurveyor(int64_t samples, bool filtered);

  [[nodiscard]] NoiseSurvey survey(const BandSamples& samples) const;

 private:
  // Returns how many spectra went into the means. One that is partly masked counts for less.
  double average_spectra(const BandSamples& samples, std::vector<std::vector<float>>& means) const;
  [[nodiscard]] std::vector<float> without_lines(const std::vector<float>& steady,
                                                 double spectra) const;

  int bins_;
  int first_bin_;
  int end_bin_;
  split::OctetFft fft_;
  std::vector<float> window_;
  std::vector<float> white_;  // What white noise of power 1 gives before the filter.
};

// It reorders the values, which must not be empty.
float median_of(std::vector<float>& values);

// The median of a mean of so many powers of noise, over their expectation.
inline double median_of_mean(double powers) { return 1 - 1 / (3 * powers); }

}  // namespace chirpgrid
