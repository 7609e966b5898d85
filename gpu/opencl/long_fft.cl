// Plain transforms of 32 to 2^22 points. Traffic: each kernel reads and writes 8 B a point.
// Launch: a group for 4096 points.

#include "gpu/opencl/fft_passes.cl"

// In place. `pass` is 0 or 1.
KERNEL transform_columns(__global float2* values, uint bits, uint pass) {
  const uint own_bits = bits - pass * POINT_BITS;
  const uint first = first_of_column(own_bits);
  const uint stride = 1U << (own_bits - POINT_BITS);
  float2 points[POINTS];
  load_points(points, values + first, stride);
  transform_points(points, POINT_BITS, low_bits(first, bits) >> own_bits << 22, true);
  store_points(points, values + first, stride);
}

// It leaves the bins in their natural order.
KERNEL transform_rows(__global const float2* restrict in, __global float2* restrict out,
                      uint bits) {
  __local Exchanged memory[EXCHANGE_SIZE];
  const uint first = first_of_row(bits);
  float2 points[POINTS];
  load_points(points, in + first, 1U << (row_length_bits(bits) - POINT_BITS));
  const uint bin = transform_row(points, memory, bits);
  store_points(points, out + (first >> bits << bits) + bin, 1U << (bits - POINT_BITS));
}
