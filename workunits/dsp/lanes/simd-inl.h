// What all kernels share.

#if defined(CHIRPGRID_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_CPU_SIMD_INL_H
#undef CHIRPGRID_CPU_SIMD_INL_H
#else
#define CHIRPGRID_CPU_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include "workunits/dsp/lanes/rows.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A Row is a whole number of these vectors.
using FloatTag = hn::CappedTag<float, kRowLanes>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloats;
inline constexpr uint32_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const Row& row, uint32_t lane) { return hn::Load(kFloats, &row[lane]); }
HWY_INLINE void store(Floats value, Row& row, uint32_t lane) {
  hn::Store(value, kFloats, &row[lane]);
}

HWY_INLINE float least_lane(const Row& row) {
  Floats least = load(row, 0);
  for (uint32_t lane = kLanes; lane < kRowLanes; lane += kLanes) {
    least = hn::Min(least, load(row, lane));
  }
  return hn::GetLane(hn::MinOfLanes(kFloats, least));
}

// Bit i is set if lane i is.
HWY_INLINE uint32_t lane_bits(hn::Mask<FloatTag> mask) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(kFloats, mask, bytes.data());
  return bytes[0] | static_cast<uint32_t>(bytes[1]) << 8;
}

inline constexpr uint32_t kBlockLanes = HWY_MIN(kLanes, 4);
using Block = std::array<Floats, kBlockLanes>;

// Four floats from each of lines[0], lines[4], lines[8]...
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const float* from, const size_t* lines) {
  constexpr size_t kCount = hn::MaxLanes(Tag());
  if constexpr (kCount <= kBlockLanes) {
    return hn::Load(tag, from + lines[0]);
  } else {
    const hn::Half<Tag> half;
    return Combine(tag, load_blocks(half, from, lines + kCount / 2),
                   load_blocks(half, from, lines));
  }
}

// Four neighbouring columns of a matrix, with a line in each lane. `lines` has their offsets.
HWY_INLINE Block load_transposed(const float* from, const size_t* lines) {
#if HWY_TARGET == HWY_SCALAR
  return {load_blocks(kFloats, from, lines)};
#else
  Block in;
  for (uint32_t i = 0; i < 4; ++i) in[i] = load_blocks(kFloats, from, lines + i);
  const Floats low_even = hn::InterleaveLower(kFloats, in[0], in[2]);
  const Floats low_odd = hn::InterleaveLower(kFloats, in[1], in[3]);
  const Floats high_even = hn::InterleaveUpper(kFloats, in[0], in[2]);
  const Floats high_odd = hn::InterleaveUpper(kFloats, in[1], in[3]);
  return {hn::InterleaveLower(kFloats, low_even, low_odd),
          hn::InterleaveUpper(kFloats, low_even, low_odd),
          hn::InterleaveLower(kFloats, high_even, high_odd),
          hn::InterleaveUpper(kFloats, high_even, high_odd)};
#endif
}

// Sums are taken in parts of this many terms, to stay within kSumError.
inline constexpr uint32_t kTermsInPart = 128;

struct RowTotals {
  Row sums;
  Row peaks;
};

// Of at most kTermsInPart rows.
HWY_INLINE RowTotals part_totals(const Row* rows, uint32_t count) {
  RowTotals totals;
  for (uint32_t lane = 0; lane < kRowLanes; lane += kLanes) {
    Floats sums = count % 2 == 1 ? load(rows[count - 1], lane) : all(0);
    Floats peaks = sums;
    for (size_t i = 0; i + 1 < count; i += 2) {
      const Floats first = load(rows[i], lane);
      const Floats second = load(rows[i + 1], lane);
      sums += first + second;
      peaks = hn::Max(peaks, hn::Max(first, second));
    }
    store(sums, totals.sums, lane);
    store(peaks, totals.peaks, lane);
  }
  return totals;
}

HWY_INLINE RowTotals row_totals(const Row* rows, uint32_t count) {
  if (count <= kTermsInPart) return part_totals(rows, count);
  RowOf<double> sums{};
  RowTotals totals{};
  for (uint32_t first = 0; first < count; first += kTermsInPart) {
    const RowTotals part = part_totals(rows + first, HWY_MIN(kTermsInPart, count - first));
    for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
      sums[lane] += part.sums[lane];
      totals.peaks[lane] = HWY_MAX(totals.peaks[lane], part.peaks[lane]);
    }
  }
  for (uint32_t lane = 0; lane < kRowLanes; ++lane) {
    totals.sums[lane] = static_cast<float>(sums[lane]);
  }
  return totals;
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
