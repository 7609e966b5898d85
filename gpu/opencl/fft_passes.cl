// The passes of fft_shape.h, as parts for kernels that do more while they hold the points.

#include "gpu/opencl/block_fft.cl"
#include "gpu/opencl/fft_shape.h"

// Where this work-item's column starts, among stretches of 2^bits points.
INLINE uint first_of_column(uint bits) {
  const uint stride_bits = bits - POINT_BITS;
  return global_index() >> stride_bits << bits | low_bits(global_index(), stride_bits);
}

// Where this work-item's share of a row starts, among transforms of 2^bits points.
INLINE uint first_of_row(uint bits) {
  return group_index() * BLOCK_POINTS + first_point(row_length_bits(bits));
}

INLINE void load_points(float2* points, __global const float2* first, uint stride) {
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) points[e] = first[e * stride];
}

INLINE void store_points(const float2* points, __global float2* first, uint stride) {
#pragma unroll
  for (uint e = 0; e < POINTS; ++e) first[e * stride] = points[e];
}

// For the whole group. Returns the bin of point 0, from which the others are a 32nd of the
// transform apart.
INLINE uint transform_row(float2* points, __local Exchanged* memory, uint bits) {
  const uint row_bits = row_length_bits(bits);
  const uint place = low_bits(first_of_row(bits), bits);
  const uint turns = swap_row_digits(place >> row_bits, bits) << (32 - bits);
  transform_block(points, memory, row_bits, turns, true, false);
  return bin_stored_at(place, bits);
}
