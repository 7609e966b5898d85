// The split's inner loops, each compiled for several instruction sets and chosen at run time.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "workunits/split/packet.h"

namespace chirpgrid::split {

inline constexpr int kFoldedFrames = 4;
inline constexpr int kMaxKernelLanes = 16;

// For kFoldedFrames frames f and each j < columns, with i = j + row * columns:
//   out[f * out_stride + j] = sum over the rows of (real[i], imag[i]) * taps[i - f * decimation]
// It reads and writes up to kMaxKernelLanes columns more.
struct FrameFold {
  const float* real;
  const float* imag;
  const float* taps;
  ptrdiff_t rows;
  ptrdiff_t columns;
  ptrdiff_t decimation;
  std::complex<float>* out;
  ptrdiff_t out_stride;
};
void fold_frames(const FrameFold& job);

// For each c < channels, packs frames[c + f * stride], f < kPacketFrames, into out[c * out_stride].
struct FramePacking {
  const std::complex<float>* frames;
  ptrdiff_t stride;
  ptrdiff_t channels;
  Packet* out;
  ptrdiff_t out_stride;
};
void pack_frames(const FramePacking& job);

// Each packet gives kPacketFrames samples.
void unpack_frames(std::span<const Packet> packets, float gain, std::complex<float>* out);

// values[i] = values[i] * gains[i] + noise * fills[i]. The noise is uniform and has a variance of
// 1/2, and each seed gives its own. The sizes are multiples of kMaxKernelLanes.
void scale_and_fill(std::span<float> values, const float* gains, const float* fills, uint32_t seed);

// out[i] = values[i] * gains[i % 4], plus uniform noise of this peak-to-peak size, rounded.
void round_to_bytes(std::span<const float> values, const std::array<float, 4>& gains, float dither,
                    uint32_t seed, int8_t* out);

struct PowerSummary {
  float total = 0;
  float largest_part = 0;
};
PowerSummary summarise_power(std::span<const float> values);

inline std::span<float> parts_of(std::span<std::complex<float>> samples) {
  return {reinterpret_cast<float*>(samples.data()), 2 * samples.size()};
}

}  // namespace chirpgrid::split
