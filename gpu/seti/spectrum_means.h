#pragma once

#include <complex>
#include <span>
#include <vector>

#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// The mean powers of the spectra of one FFT length. By Parseval's theorem they are the same at
// every chirp rate. Silent spectra have 0.
struct SpectrumMeans {
  std::vector<float> by_spectrum;
  float largest = 0;
  std::vector<float> largest_by_chunk;
};

// One for each of the plan's lengths.
std::vector<SpectrumMeans> find_spectrum_means(const Plan& plan,
                                               std::span<const std::complex<float>> samples);

}  // namespace chirpgrid
