#include "gpu/opencl/long_fft.h"

#include <algorithm>

#include "common/assert.h"

namespace chirpgrid::opencl {

LongFft::LongFft(Queue& queue)
    : queue_(queue),
      columns_(queue.device(), {"gpu/opencl/long_fft.cl"}, "transform_columns", "Plain transforms"),
      rows_(queue.device(), {"gpu/opencl/long_fft.cl"}, "transform_rows", "Plain transforms") {}

void LongFft::run(const Buffer& in, const Buffer& out, uint32_t bits, size_t points) {
  CHIRPGRID_ASSERT(1U << bits >= kItemPoints && bits <= kMostFftBits && points % kBlockPoints == 0);
  for (uint32_t pass = 0; pass < column_passes(bits); ++pass) {
    transform_columns(in, bits, pass, points);
  }
  queue_.launch(rows_, {points / kBlockPoints}, in, out, bits);
}

void LongFft::transform_columns(const Buffer& values, uint32_t bits, uint32_t pass, size_t points) {
  queue_.launch(columns_, {points / kBlockPoints}, values, bits, pass);
}

double LongFft::seconds_a_point(uint32_t bits) {
  // Enough groups to fill the device several times.
  const size_t transforms =
      (size_t{32} * queue_.device().compute_units() * kBlockPoints >> bits) + 1;
  const size_t points = divide_up(transforms << bits, kBlockPoints) * kBlockPoints;
  Buffer in(queue_.device());
  Buffer out(queue_.device());
  queue_.zero<cl_float2>(in, points);
  queue_.reserve<cl_float2>(out, points);
  return queue_.least_seconds([&] { run(in, out, bits, points); }) / static_cast<double>(points);
}

}  // namespace chirpgrid::opencl
