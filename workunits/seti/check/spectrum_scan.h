#pragma once

#include <complex>
#include <cstdint>
#include <span>

namespace chirpgrid {

struct SpectrumScan {
  double mean = 0;       // Of the powers.
  double largest = 0;    // But for bin 0.
  double trace_sum = 0;  // The spectrum's part of it.
};

// `first_term` is spectrum * fft_length. It clears the amplitude of bin 0.
SpectrumScan scan_spectrum(std::span<std::complex<float>> amplitudes, uint32_t first_term);

}  // namespace chirpgrid
