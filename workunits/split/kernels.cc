#include "workunits/split/kernels.h"

#include <algorithm>
#include <cmath>
#include <limits>

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/split/kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kMaxKernelLanes>;
using Words = hn::Rebind<uint32_t, Floats>;
using Vector = hn::Vec<Floats>;

// Frames share the samples and not the taps, since taps are real and so half the traffic. It also
// keeps a sample's column at its index modulo the channels, so no phase needs turning afterwards.
// Until the last rows, `out` holds each vector's real parts and then its imaginary parts.
void fold_rows(const FrameFold job, ptrdiff_t first_row, ptrdiff_t end_row) {
  const Floats d;
  // GCC loads the taps once for each use, unless they pass through an operation that it must keep.
  const Vector zero = Set(d, job.decimation > 0 ? 0.0F : -0.0F);
  for (ptrdiff_t column = 0; column < job.columns; column += Lanes(d)) {
    const auto out = [&](int frame) {
      return reinterpret_cast<float*>(job.out + frame * job.out_stride + column);
    };
    std::array<Vector, kFoldedFrames> real_sums;
    std::array<Vector, kFoldedFrames> imag_sums;
    for (int frame = 0; frame < kFoldedFrames; ++frame) {
      real_sums[frame] = first_row > 0 ? LoadU(d, out(frame)) : Zero(d);
      imag_sums[frame] = first_row > 0 ? LoadU(d, out(frame) + Lanes(d)) : Zero(d);
    }
    for (ptrdiff_t row = first_row; row < end_row; ++row) {
      const ptrdiff_t i = row * job.columns + column;
      const Vector real = LoadU(d, job.real + i);
      const Vector imag = LoadU(d, job.imag + i);
      for (int frame = 0; frame < kFoldedFrames; ++frame) {
        const Vector taps = Or(LoadU(d, job.taps + i - frame * job.decimation), zero);
        real_sums[frame] = MulAdd(real, taps, real_sums[frame]);
        imag_sums[frame] = MulAdd(imag, taps, imag_sums[frame]);
      }
    }
    for (int frame = 0; frame < kFoldedFrames; ++frame) {
      if (end_row == job.rows) {
        StoreInterleaved2(real_sums[frame], imag_sums[frame], d, out(frame));
      } else {
        StoreU(real_sums[frame], d, out(frame));
        StoreU(imag_sums[frame], d, out(frame) + Lanes(d));
      }
    }
  }
}

// Long rows lie in pages of their own, and prefetchers follow only a few dozen streams.
void fold(const FrameFold& job) {
  const ptrdiff_t at_once = job.columns < 250 ? job.rows : job.columns < 1000 ? 6 : 4;
  for (ptrdiff_t row = 0; row < job.rows; row += at_once) {
    fold_rows(job, row, std::min(row + at_once, job.rows));
  }
}

PowerSummary summarise(std::span<const float> values) {
  const Floats d;
  Vector total = Zero(d);
  Vector largest = Zero(d);
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const Vector value = LoadU(d, &values[i]);
    total = MulAdd(value, value, total);
    largest = Max(largest, Abs(value));
  }
  return {GetLane(SumOfLanes(d, total)), GetLane(MaxOfLanes(d, largest))};
}

void pack_channel(std::span<const float> parts, Packet& packet) {
  const Floats d;
  const hn::Rebind<int16_t, Floats> shorts;
  packet.scale = summarise(parts).largest_part / std::numeric_limits<int16_t>::max();
  if (packet.scale < std::numeric_limits<float>::min()) {
    packet = {};
    return;
  }
  const Vector gain = Set(d, 1 / packet.scale);
  for (size_t i = 0; i < parts.size(); i += Lanes(d)) {
    StoreU(DemoteTo(shorts, NearestInt(Mul(LoadU(d, &parts[i]), gain))), shorts, &packet.parts[i]);
  }
}

void pack(const FramePacking& job) {
  constexpr ptrdiff_t kGroup = 8;  // A cache line of each frame.
  std::array<std::array<std::complex<float>, kPacketFrames>, kGroup> group;
  for (ptrdiff_t first = 0; first < job.channels; first += kGroup) {
    const ptrdiff_t count = std::min(kGroup, job.channels - first);
    for (ptrdiff_t i = 0; i < count; ++i) {
      const Packet& packet = job.out[(first + i) * job.out_stride];
      __builtin_prefetch(&packet.parts[kPacketFrames], 1);
      __builtin_prefetch(&packet.parts.back(), 1);
      for (int frame = 0; frame < kPacketFrames; ++frame) {
        group[i][frame] = job.frames[first + i + frame * job.stride];
      }
    }
    for (ptrdiff_t i = 0; i < count; ++i) {
      pack_channel(parts_of(group[i]), job.out[(first + i) * job.out_stride]);
    }
  }
}

void unpack(std::span<const Packet> packets, float gain, std::complex<float>* out) {
  auto* parts = reinterpret_cast<float*>(out);
  for (const Packet& packet : packets) {
    const float scale = packet.scale * gain;
    for (const int16_t part : packet.parts) *parts++ = scale * static_cast<float>(part);
  }
}

// From -0.5 to 0.5. It is a hash of the index, so it is the same for any width of vector.
Vector uniform_noise(size_t first_index, uint32_t seed) {
  const Words d;
  auto word = Add(Iota(d, 0), Set(d, static_cast<uint32_t>(first_index)));
  word = Xor(Mul(word, Set(d, 0x9E3779B1U)), Set(d, seed));
  word = Mul(Xor(word, hn::ShiftRight<16>(word)), Set(d, 0x85EBCA6BU));
  word = Mul(Xor(word, hn::ShiftRight<13>(word)), Set(d, 0xC2B2AE35U));
  word = Xor(word, hn::ShiftRight<16>(word));
  return Mul(ConvertTo(Floats(), BitCast(hn::Rebind<int32_t, Floats>(), word)),
             Set(Floats(), 0x1p-32F));
}

void fill(std::span<float> values, const float* gains, const float* fills, uint32_t seed) {
  const Floats d;
  const Vector size = Set(d, std::sqrt(6.0F));
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const Vector noise = Mul(Mul(uniform_noise(i, seed), size), LoadU(d, fills + i));
    StoreU(MulAdd(LoadU(d, &values[i]), LoadU(d, gains + i), noise), d, &values[i]);
  }
}

void to_bytes(std::span<const float> values, const std::array<float, 4>& gains, float dither,
              uint32_t seed, int8_t* out) {
  const Floats d;
  const hn::Rebind<int8_t, Floats> bytes;
  std::array<float, kMaxKernelLanes> repeated{};
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = gains[i % gains.size()];
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    Vector value = Mul(LoadU(d, &values[i]), LoadU(d, &repeated[i % repeated.size()]));
    if (dither > 0) value = MulAdd(uniform_noise(i, seed), Set(d, dither), value);
    StoreU(DemoteTo(bytes, NearestInt(value)), bytes, out + i);
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid::split {

HWY_EXPORT(fold);
HWY_EXPORT(pack);
HWY_EXPORT(unpack);
HWY_EXPORT(fill);
HWY_EXPORT(to_bytes);
HWY_EXPORT(summarise);

void fold_frames(const FrameFold& job) { HWY_DYNAMIC_DISPATCH(fold)(job); }

void pack_frames(const FramePacking& job) { HWY_DYNAMIC_DISPATCH(pack)(job); }

void unpack_frames(std::span<const Packet> packets, float gain, std::complex<float>* out) {
  HWY_DYNAMIC_DISPATCH(unpack)(packets, gain, out);
}

void scale_and_fill(std::span<float> values, const float* gains, const float* fills,
                    uint32_t seed) {
  HWY_DYNAMIC_DISPATCH(fill)(values, gains, fills, seed);
}

void round_to_bytes(std::span<const float> values, const std::array<float, 4>& gains, float dither,
                    uint32_t seed, int8_t* out) {
  HWY_DYNAMIC_DISPATCH(to_bytes)(values, gains, dither, seed, out);
}

PowerSummary summarise_power(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(summarise)(values);
}

}  // namespace chirpgrid::split
#endif
