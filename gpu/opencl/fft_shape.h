// How a transform of 2^bits points is cut up. One that is too long for a work-group first has its
// columns transformed, 32 points each, once or twice. That leaves it as rows, each of which gives
// every 32nd or 1024th bin. A row's bins side by side, row after row, are the *stored order*.

#ifdef __cplusplus
#pragma once

#include "workunits/kernel_dialect.h"

namespace chirpgrid::opencl {

inline constexpr uint32_t kItemPoints = 32;
inline constexpr uint32_t kBlockPoints = 4096;
inline constexpr uint32_t kMostFftBits = 22;
#endif

CHIRPGRID_HOST_DEVICE constexpr uint32_t column_passes(uint32_t bits) {
  return bits > 17 ? 2 : (bits > 12 ? 1 : 0);
}

CHIRPGRID_HOST_DEVICE constexpr uint32_t row_length_bits(uint32_t bits) {
  return bits - 5 * column_passes(bits);
}

// The first bin of a row, and also the row of a first bin.
CHIRPGRID_HOST_DEVICE constexpr uint32_t swap_row_digits(uint32_t row, uint32_t bits) {
  return column_passes(bits) == 2 ? row / 32 + row % 32 * 32 : row;
}

CHIRPGRID_HOST_DEVICE constexpr uint32_t bin_stored_at(uint32_t place, uint32_t bits) {
  const uint32_t row_bits = row_length_bits(bits);
  return swap_row_digits(place >> row_bits, bits) +
         ((place & ((1U << row_bits) - 1)) << (bits - row_bits));
}

CHIRPGRID_HOST_DEVICE constexpr uint32_t place_of_bin(uint32_t bin, uint32_t bits) {
  const uint32_t step_bits = 5 * column_passes(bits);
  return (swap_row_digits(bin & ((1U << step_bits) - 1), bits) << (bits - step_bits)) +
         (bin >> step_bits);
}

#ifdef __cplusplus
}  // namespace chirpgrid::opencl
#endif
