#include "workunits/split/kernels.h"

#include <algorithm>
#include <array>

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
void fold_rows(const FrameFold job, ptrdiff_t first_row, ptrdiff_t end_row) {
  const Floats d;
  // GCC loads the taps once for each use, unless they pass through an operation that it must keep.
  const Vector zero = Set(d, job.decimation > 0 ? 0.0F : -0.0F);
  for (ptrdiff_t column = 0; column < job.columns; column += Lanes(d)) {
    const auto out = [&](int frame) { return job.out + 2 * frame * job.out_stride + column; };
    std::array<Vector, kFoldedFrames> real_sums;
    std::array<Vector, kFoldedFrames> imag_sums;
    for (int frame = 0; frame < kFoldedFrames; ++frame) {
      real_sums[frame] = first_row > 0 ? LoadU(d, out(frame)) : Zero(d);
      imag_sums[frame] = first_row > 0 ? LoadU(d, out(frame) + job.out_stride) : Zero(d);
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
      StoreU(real_sums[frame], d, out(frame));
      StoreU(imag_sums[frame], d, out(frame) + job.out_stride);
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

void to_bytes(std::span<const float> values, const Rounding rounding, size_t first_index,
              int8_t* out) {
  const Floats d;
  const hn::Rebind<int8_t, Floats> bytes;
  std::array<float, kMaxKernelLanes> gains{};
  for (size_t i = 0; i < gains.size(); ++i) gains[i] = rounding.gains[i % rounding.gains.size()];
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    Vector value = Mul(LoadU(d, &values[i]), LoadU(d, &gains[i % gains.size()]));
    if (rounding.dither > 0) {
      value = MulAdd(uniform_noise(first_index + i, rounding.seed), Set(d, rounding.dither), value);
    }
    StoreU(DemoteTo(bytes, NearestInt(value)), bytes, out + i);
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid::split {

HWY_EXPORT(fold);
HWY_EXPORT(to_bytes);
HWY_EXPORT(summarise);

void fold_frames(const FrameFold& job) { HWY_DYNAMIC_DISPATCH(fold)(job); }

void round_to_bytes(std::span<const float> values, const Rounding& rounding, size_t first_index,
                    int8_t* out) {
  HWY_DYNAMIC_DISPATCH(to_bytes)(values, rounding, first_index, out);
}

PowerSummary summarise_power(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(summarise)(values);
}

}  // namespace chirpgrid::split
#endif
