// A plane of voltages keeps each power in 16 bits: 5 of exponent and 11 of fraction. That is half
// precision with its sign spent on the fraction, so rounding costs a 4,000th at most.

#pragma once

#include <cstdint>

namespace chirpgrid::cuda {

// Powers times this have only the 5 lowest bits of a float's exponent. They reach to 5e8 times the
// noise, and their steps are never finer than 1e-4 of it.
inline constexpr float kShortPowerScale = 0x1p-124F;
inline constexpr int kShortPowerShift = 12;

// Two powers, the earlier point in the lower half.
using PowerPair = uint32_t;

__device__ inline uint32_t shortened(float power) {
  const uint32_t bits = __float_as_uint(power * kShortPowerScale);
  return min((bits + (1U << (kShortPowerShift - 1))) >> kShortPowerShift, 0xFFFFU);
}

__device__ inline float2 widened(PowerPair pair) {
  return {__uint_as_float((pair & 0xFFFF) << kShortPowerShift) * (1 / kShortPowerScale),
          __uint_as_float(pair >> 16 << kShortPowerShift) * (1 / kShortPowerScale)};
}

}  // namespace chirpgrid::cuda
