// A short filter that lifts the edges of a sub-band nearly to the level of its middle.
//
// Cleaning changes single samples, which splatters evenly across the band. Were the edges raised
// only afterwards, by whitening, that splatter would stand out there as clicks.

#pragma once

#include <complex>
#include <vector>

namespace chirpgrid {

class EdgeLift {
 public:
  EdgeLift();

  void apply(std::vector<std::complex<float>>& samples) const;
  // Of the band's filter and this one together, in amplitude, at `points` even steps from -0.5 on.
  [[nodiscard]] std::vector<float> band_gains(int points) const;

 private:
  std::vector<float> taps_;  // From the middle one on. The rest mirror them.
};

}  // namespace chirpgrid
