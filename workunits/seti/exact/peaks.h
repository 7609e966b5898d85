// The two searches of one spectrum, in float64. A spike is a bin whose power stands far above the
// spectrum's mean. An autocorrelation is a waveform that comes again after a delay: that makes a
// ripple across the spectrum, and so a peak at that lag in the cosine transform of the powers.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workunits/seti/exact/detection.h"
#include "workunits/seti/exact/pair_powers.h"

namespace chirpgrid {

class SpectrumPeaks {
 public:
  SpectrumPeaks(PairPowers& powers, v1::Detection::Type type, uint32_t spectrum);

  // Only these bins' spikes, for when the others are known to be too weak to matter. They count as
  // 0.
  SpectrumPeaks(PairPowers& powers, uint32_t spectrum, std::span<const uint32_t> bins);

  // The normalised power of a bin or lag; 0 in a silent spectrum.
  [[nodiscard]] double power(uint32_t bin) const { return powers_[bin]; }
  [[nodiscard]] uint32_t bins() const { return static_cast<uint32_t>(powers_.size()); }
  [[nodiscard]] v1::Detection::Type type() const { return type_; }
  [[nodiscard]] const PeakPlan& settings() const;

  // The bins of the settings().per_spectrum largest distinct powers, largest first. Those over
  // settings().threshold are reported.
  [[nodiscard]] std::vector<uint32_t> candidates() const;
  [[nodiscard]] v1::SetiRecord detection(uint32_t bin) const;

 private:
  const Plan& plan_;
  v1::Detection::Type type_;
  uint32_t pair_;
  uint32_t spectrum_;
  std::vector<double> powers_;
};

}  // namespace chirpgrid
