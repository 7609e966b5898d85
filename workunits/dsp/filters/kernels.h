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

void separate_parts(std::span<const std::complex<float>> values, float* real, float* imag);

// `in` and `out` are PartRows of the same columns. For kFoldedFrames frames f and each column j:
//   out(f, j) = sum over the rows r of in(r, j) * taps[r * columns + j - f * decimation]
// It reads up to kMaxKernelLanes taps more.
struct FrameFold {
  const float* in;
  const float* taps;
  ptrdiff_t rows;
  ptrdiff_t rows_after;  // That `in` has besides.
  ptrdiff_t columns;
  ptrdiff_t stride;
  ptrdiff_t decimation;
  float* out;
};
void fold_frames(const FrameFold& job);

// out[i] = values[i] * gains[i % 4], rounded and held within a byte's range.
void round_to_bytes(std::span<const float> values, std::array<float, 4> gains, int8_t* out);

inline std::span<float> parts_of(std::span<std::complex<float>> samples) {
  return {reinterpret_cast<float*>(samples.data()), 2 * samples.size()};
}

}  // namespace chirpgrid::split
