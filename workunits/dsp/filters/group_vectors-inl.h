// Vectors of one group, or of two side by side where the registers hold them. They are the
// compiler's own, since a group is wider than some instruction sets' vectors. Highway only
// compiles and chooses the versions.

#if defined(CHIRPGRID_GROUP_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_GROUP_VECTORS_INL_H
#undef CHIRPGRID_GROUP_VECTORS_INL_H
#else
#define CHIRPGRID_GROUP_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>
#include <utility>

#include "workunits/dsp/filters/lane_group.h"
#include "workunits/dsp/filters/packet.h"
#include "workunits/dsp/lane_fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {

using namespace lane_fft::HWY_NAMESPACE;

inline constexpr size_t kWidth = HWY_TARGET == HWY_AVX3 ? kMostGroupsAtOnce : 1;
inline constexpr size_t kLanes = kWidth * kGroupLanes;
using Parts = float __attribute__((vector_size(kLanes * sizeof(float))));
using Words = uint32_t __attribute__((vector_size(sizeof(Parts))));
using Ints = int32_t __attribute__((vector_size(sizeof(Parts))));

// It takes the room of kWidth ComplexX8s.
struct Wide {
  Parts real;
  Parts imag;
};

HWY_INLINE Wide operator+(const Wide& a, const Wide& b) {
  return {a.real + b.real, a.imag + b.imag};
}
HWY_INLINE Wide operator-(const Wide& a, const Wide& b) {
  return {a.real - b.real, a.imag - b.imag};
}
HWY_INLINE Wide operator*(const Wide& a, float b) { return {a.real * b, a.imag * b}; }
HWY_INLINE Wide times_minus_i(const Wide& a) { return {a.imag, -a.real}; }
template <class Part>
HWY_INLINE Wide turned(const Wide& a, const Part& real, const Part& imag) {
  return {a.real * real - a.imag * imag, a.real * imag + a.imag * real};
}
HWY_INLINE Wide operator*(const Wide& a, const std::complex<float>& b) {
  return turned(a, b.real(), b.imag());
}

// Lane i of the result is lane Pick(i) of a and then b.
template <auto kPick, size_t... kLane>
HWY_INLINE Parts shuffled(const Parts& a, const Parts& b, std::index_sequence<kLane...>) {
  return __builtin_shufflevector(a, b, kPick(kLane)...);
}
template <auto kPick>
HWY_INLINE Parts shuffled(const Parts& a, const Parts& b) {
  return shuffled<kPick>(a, b, std::make_index_sequence<kLanes>());
}

HWY_INLINE FloatX8 load_group(const void* from) {
  FloatX8 parts;
  std::memcpy(&parts, from, sizeof(parts));
  return parts;
}

// GCC would join two groups through memory, or with three shuffles.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Parts load_groups(const void* first, const void* second) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(load_group(first)), load_group(second), 1);
}
HWY_INLINE Parts in_each_group(const FloatX8& parts) {
  return _mm512_maskz_broadcast_f32x8(0xFFFF, parts);
}
HWY_INLINE Parts by_group(float first, float second) {
  return _mm512_mask_blend_ps(0xFF00, _mm512_set1_ps(first), _mm512_set1_ps(second));
}
#else
HWY_INLINE Parts load_groups(const void* first, const void*) { return load_group(first); }
HWY_INLINE Parts in_each_group(const FloatX8& parts) { return parts; }
HWY_INLINE Parts by_group(float first, float) { return first - Parts{}; }
#endif

// The parts of eight frames. `frame` counts from the first packet's, and is a multiple of 8.
HWY_INLINE const int16_t* parts_at(const Packet* packets, size_t frame) {
  return &packets[frame / kPacketFrames].parts[frame % kPacketFrames * 2];
}

HWY_INLINE Wide unpacked(const Parts& pairs, const Parts& scale) {
  const auto low = reinterpret_cast<Ints>(reinterpret_cast<Words>(pairs) << 16) >> 16;
  return {__builtin_convertvector(low, Parts) * scale,
          __builtin_convertvector(reinterpret_cast<Ints>(pairs) >> 16, Parts) * scale};
}

// The three steps of a transposition, for the first or the second of two rows.
template <size_t kRow>
constexpr size_t by_ones(size_t lane) {
  return lane / 4 * 4 + kRow * 2 + lane % 4 / 2 + lane % 2 * kLanes;
}
template <size_t kRow>
constexpr size_t by_twos(size_t lane) {
  return lane / 4 * 4 + kRow * 2 + lane % 2 + lane % 4 / 2 * kLanes;
}
template <size_t kRow>
constexpr size_t by_fours(size_t lane) {
  return lane / 8 * 8 + kRow * 4 + lane % 4 + lane % 8 / 4 * kLanes;
}

// Each group of the vectors on its own.
HWY_INLINE void transpose(std::array<Parts, kGroupLanes>& x) {
  std::array<Parts, kGroupLanes> y;
  std::array<Parts, kGroupLanes> z;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    y[2 * i] = shuffled<by_ones<0>>(x[2 * i], x[2 * i + 1]);
    y[2 * i + 1] = shuffled<by_ones<1>>(x[2 * i], x[2 * i + 1]);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const size_t row = i / 2 * 4 + i % 2;
    z[2 * i] = shuffled<by_twos<0>>(y[row], y[row + 2]);
    z[2 * i + 1] = shuffled<by_twos<1>>(y[row], y[row + 2]);
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    x[i] = shuffled<by_fours<0>>(z[i], z[i + 4]);
    x[i + 4] = shuffled<by_fours<1>>(z[i], z[i + 4]);
  }
}

HWY_INLINE void transpose(std::array<Wide, kGroupLanes>& x) {
  std::array<Parts, kGroupLanes> parts;
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroupLanes; ++i) parts[i] = x[i].real;
  transpose(parts);
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroupLanes; ++i) {
    x[i].real = parts[i];
    parts[i] = x[i].imag;
  }
  transpose(parts);
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroupLanes; ++i) x[i].imag = parts[i];
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
