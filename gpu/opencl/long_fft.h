// Plain transforms, with the exponent's sign positive and no scaling. Kernels that de-chirp or
// search as they transform use block_fft.cl and fft_passes.cl instead.

#pragma once

#include "gpu/opencl/fft_shape.h"
#include "gpu/opencl/queue.h"

namespace chirpgrid::opencl {

class LongFft {
 public:
  explicit LongFft(Queue& queue);

  // Transforms of 2^bits points each, from 32 up. `points` counts them all, and is a multiple of
  // kBlockPoints. This spoils `in`.
  void run(const Buffer& in, const Buffer& out, uint32_t bits, size_t points);

  // One of the column_passes alone.
  void transform_columns(const Buffer& values, uint32_t bits, uint32_t pass, size_t points);

  // For the benchmark: the time of transforms alone, for each point.
  double seconds_a_point(uint32_t bits);

 private:
  Queue& queue_;
  Kernel columns_;
  Kernel rows_;
};

}  // namespace chirpgrid::opencl
