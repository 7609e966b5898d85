// The audit trace: one byte a pair that cannot be known without computing the pair's spectra.
// It is round(64 / sqrt(samples) * sum of +-min(power / spectrum's mean, 4)) mod 256, over all
// spectra and all bins but 0. A spectrum whose mean is 0 adds nothing.

#ifdef __cplusplus
#pragma once

#include <cmath>
#include <cstdint>

#include "workunits/kernel_dialect.h"

namespace chirpgrid {
#endif

CHIRPGRID_CONSTANT float kTracePowerCap = 4;

// The sign of the term at index = spectrum * fft_length + bin. Results depend on these constants.
CHIRPGRID_HOST_DEVICE constexpr bool trace_term_is_negative(uint32_t index) {
  uint32_t mixed = (index + 1) * 0x9E3779B1U;
  mixed = (mixed ^ (mixed >> 15)) * 0x85EBCA6BU;
  mixed = (mixed ^ (mixed >> 13)) * 0xC2B2AE35U;
  return (mixed >> 31) != 0;
}

#ifdef __cplusplus
// How many steps of the byte a term of 1 is.
inline double trace_steps(uint32_t sample_count) { return 64 / std::sqrt(sample_count); }

inline uint8_t trace_byte(double signed_sum, uint32_t sample_count) {
  return static_cast<uint8_t>(std::llround(trace_steps(sample_count) * signed_sum));
}

// Two honest sums may fall on either side of a rounding step.
constexpr bool trace_bytes_agree(uint8_t a, uint8_t b) {
  return static_cast<uint8_t>(a - b + 1) <= 2;
}

}  // namespace chirpgrid
#endif
