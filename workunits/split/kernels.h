// The split's inner loops, each compiled for several instruction sets and chosen at run time.

#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

namespace chirpgrid::split {

inline constexpr int kFoldedFrames = 4;
inline constexpr int kMaxKernelLanes = 16;

// For kFoldedFrames frames f and each j < columns, with i = j + row * columns:
//   out[2 f out_stride + j] = sum over the rows of real[i] * taps[i - f * decimation]
// and the same of imag[i] lies out_stride further on. It reads and writes up to kMaxKernelLanes
// columns more.
struct FrameFold {
  const float* real;
  const float* imag;
  const float* taps;
  ptrdiff_t rows;
  ptrdiff_t columns;
  ptrdiff_t decimation;
  float* out;
  ptrdiff_t out_stride;
};
void fold_frames(const FrameFold& job);

// out[i] = values[i] * gains[i % 4], plus uniform noise of this peak-to-peak size, rounded. The
// noise is a function of the seed and of first_index + i.
struct Rounding {
  std::array<float, 4> gains;
  float dither = 0;
  uint32_t seed = 0;
};
void round_to_bytes(std::span<const float> values, const Rounding& rounding, size_t first_index,
                    int8_t* out);

struct PowerSummary {
  float total = 0;
  float largest_part = 0;
};
PowerSummary summarise_power(std::span<const float> values);

inline std::span<float> parts_of(std::span<std::complex<float>> samples) {
  return {reinterpret_cast<float*>(samples.data()), 2 * samples.size()};
}

}  // namespace chirpgrid::split
