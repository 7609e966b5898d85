// One transform of a stretch of samples, from which any range of frequencies can be taken alone.

#pragma once

#include "workunits/dsp/clean/band.h"

namespace chirpgrid::clean {

// A sub-band's filter leaves enough to measure, though not to search, so far from the middle.
inline constexpr double kMeasurableHalfWidth = 0.48;

// It is without the shape of the band's filter. A range may run past either end of the band, and
// then goes on from the other.
class BandSpectrum {
 public:
  BandSpectrum(const Band& band, SampleRange range);

  // White noise of power 1 has 1.
  [[nodiscard]] double density(double low, double high) const;
  // The mean square of the range's power, over the square of its mean. Noise has 2, a signal of
  // constant power 1, and one that is keyed more. Slow fading and long pauses do not count.
  [[nodiscard]] double kurtosis(double low, double high) const;
  // Writes the samples again, with nothing outside the range.
  void keep_only(double low, double high, std::span<Sample> samples) const;

 private:
  // It has one at least.
  [[nodiscard]] SampleRange bins_of(double low, double high) const;
  // The samples of these bins, in a transform of this length.
  [[nodiscard]] std::vector<Sample> samples_of(SampleRange bins, int64_t length) const;

  int64_t count_;
  std::vector<Sample> values_;
};

}  // namespace chirpgrid::clean
