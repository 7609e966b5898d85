// The split's inner loops, each compiled for several instruction sets and chosen at run time.

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "workunits/split/octet_fft.h"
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

// Packs the frames of each band b into out[b * out_stride]. Eight of them are in frames[places[b]],
// the next eight lie `stride` further on, and so on.
struct FramePacking {
  const Octet* frames;
  ptrdiff_t stride;
  std::span<const int> places;
  Packet* out;
  ptrdiff_t out_stride;
};
void pack_frames(const FramePacking& job);

// Each packet gives kPacketFrames samples.
void unpack_frames(std::span<const Packet> packets, float gain, std::complex<float>* out);

// values[i] *= gains[i], and sums[i] += the power of values[i].
void scale_each(std::span<std::complex<float>> values, const float* gains);
void add_powers(std::span<const std::complex<float>> values, float* sums);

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
