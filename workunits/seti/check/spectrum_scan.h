// One pass over a float32 spectrum gives all that the audit needs of most spectra.

#pragma once

#include <complex>
#include <cstdint>
#include <span>

namespace chirpgrid {

struct SpectrumScan {
  double mean = 0;       // This is the mean power.
  double largest = 0;    // This power leaves bin 0 out.
  double trace_sum = 0;  // The spectrum adds this to its pair's trace.
};

// `first_term` is spectrum * fft_length. It clears the amplitude of bin 0.
SpectrumScan scan_spectrum(std::span<std::complex<float>> amplitudes, uint32_t first_term);

}  // namespace chirpgrid
