#pragma once

#include <complex>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

// Adds weak signals to samples that are quantised already, as if they had been there before.
//
// A signal is far smaller than a step, so adding it to a level and rounding would lose it. So each
// part of each sample first gets a value that it may have had before it was quantised. That value
// takes the signal, and falls into a level again. The histogram of levels stays as it was, and
// where nothing is added no byte changes.
class DitheredSamples {
 public:
  DitheredSamples(const v1::Samples& samples, std::mt19937_64& random);

  // The samples' data with `signal` added, which is in units of their root mean square.
  [[nodiscard]] std::string with(std::span<const std::complex<float>> signal) const;

 private:
  void undo_rounding(const std::vector<uint8_t>& levels, std::mt19937_64& random);
  void undo_coarse_levels(const std::vector<uint8_t>& levels, std::mt19937_64& random);

  v1::Samples::Encoding encoding_;
  std::vector<float> parts_;       // Real, imaginary, real...
  std::vector<float> thresholds_;  // Between SETI@home's levels.
  float gain_ = 1;                 // From a signal's units to those of the parts.
};

}  // namespace chirpgrid
