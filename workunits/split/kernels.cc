#include "workunits/split/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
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

// The size is a multiple of twice the lanes. Two sums hide the latency of each other.
PowerSummary summarise(std::span<const float> values) {
  const Floats d;
  Vector total = Zero(d);
  Vector other_total = Zero(d);
  Vector largest = Zero(d);
  for (size_t i = 0; i < values.size(); i += 2 * Lanes(d)) {
    const Vector value = LoadU(d, &values[i]);
    const Vector other = LoadU(d, &values[i + Lanes(d)]);
    total = MulAdd(value, value, total);
    other_total = MulAdd(other, other, other_total);
    largest = Max(largest, Max(Abs(value), Abs(other)));
  }
  return {GetLane(SumOfLanes(d, Add(total, other_total))), GetLane(MaxOfLanes(d, largest))};
}

HWY_INLINE void pack_band(const Octet* frames, ptrdiff_t stride, Packet& packet) {
  const hn::CappedTag<float, kOctetLanes> d;
  const hn::RebindToSigned<decltype(d)> pairs;
  const auto real = [&](size_t frame) {
    return reinterpret_cast<const float*>(frames + frame / kOctetLanes * stride) +
           frame % kOctetLanes;
  };
  auto largest = Zero(d);
  for (size_t i = 0; i < kPacketFrames; i += Lanes(d)) {
    largest = Max(largest, Max(Abs(Load(d, real(i))), Abs(Load(d, real(i) + kOctetLanes))));
  }
  packet.scale = GetLane(MaxOfLanes(d, largest)) / std::numeric_limits<int16_t>::max();
  if (packet.scale < std::numeric_limits<float>::min()) {
    packet = {};
    return;
  }
  static_assert(std::endian::native == std::endian::little);
  const auto gain = Set(d, 1 / packet.scale);
  for (size_t i = 0; i < kPacketFrames; i += Lanes(d)) {
    const auto low = And(NearestInt(Mul(Load(d, real(i)), gain)), Set(pairs, 0xFFFF));
    const auto high = hn::ShiftLeft<16>(NearestInt(Mul(Load(d, real(i) + kOctetLanes), gain)));
    StoreU(Or(low, high), pairs, reinterpret_cast<int32_t*>(&packet.parts[2 * i]));
  }
}

void pack(const FramePacking& job) {
  constexpr ptrdiff_t kAhead = 6;  // No prefetcher foresees these places.
  const ptrdiff_t bands = std::ssize(job.places);
  for (ptrdiff_t band = 0; band < bands; ++band) {
    const ptrdiff_t later = std::min(band + kAhead, bands - 1);
    const Packet& packet = job.out[later * job.out_stride];
    __builtin_prefetch(&packet, 1);
    __builtin_prefetch(&packet.parts[kPacketFrames - 2], 1);
    __builtin_prefetch(&packet.parts.back(), 1);
    for (int i = 0; i < kPacketFrames / kOctetLanes; ++i) {
      __builtin_prefetch(job.frames + job.places[later] + i * job.stride);
    }
    pack_band(job.frames + job.places[band], job.stride, job.out[band * job.out_stride]);
  }
}

void unpack(std::span<const Packet> packets, float gain, std::complex<float>* out) {
  const Floats d;
  const hn::Rebind<int16_t, Floats> shorts;
  const hn::RebindToSigned<Floats> ints;
  auto* parts = reinterpret_cast<float*>(out);
  for (const Packet& packet : packets) {
    const Vector scale = Set(d, packet.scale * gain);
    for (size_t i = 0; i < packet.parts.size(); i += Lanes(d), parts += Lanes(d)) {
      StoreU(Mul(ConvertTo(d, PromoteTo(ints, LoadU(shorts, &packet.parts[i]))), scale), d, parts);
    }
  }
}

void scale(std::span<std::complex<float>> values, const float* __restrict gains) {
  float* __restrict parts = parts_of(values).data();
  for (size_t i = 0; i < values.size(); ++i) {
    parts[2 * i] *= gains[i];
    parts[2 * i + 1] *= gains[i];
  }
}

void powers(std::span<const std::complex<float>> values, float* __restrict sums) {
  const auto* parts = reinterpret_cast<const float*>(values.data());
  for (size_t i = 0; i < values.size(); ++i) {
    sums[i] += parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1];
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
HWY_EXPORT(scale);
HWY_EXPORT(powers);
HWY_EXPORT(to_bytes);
HWY_EXPORT(summarise);

void fold_frames(const FrameFold& job) { HWY_DYNAMIC_DISPATCH(fold)(job); }

void pack_frames(const FramePacking& job) { HWY_DYNAMIC_DISPATCH(pack)(job); }

void unpack_frames(std::span<const Packet> packets, float gain, std::complex<float>* out) {
  HWY_DYNAMIC_DISPATCH(unpack)(packets, gain, out);
}

void scale_each(std::span<std::complex<float>> values, const float* gains) {
  HWY_DYNAMIC_DISPATCH(scale)(values, gains);
}

void add_powers(std::span<const std::complex<float>> values, float* sums) {
  HWY_DYNAMIC_DISPATCH(powers)(values, sums);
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
