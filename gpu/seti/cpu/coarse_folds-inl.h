// Upper bounds on the folds of a family of periods, in 16-bit integers with bins in the lanes.
//
// Level 0 adds samples that were rounded up. Each further level takes means of two, rounded up, so
// a value at level j is at least the true fold / 2^j and nothing overflows.
//
// Sums may be taken in any order. A family's periods all fold their profiles in half at the same
// place, so each row is halved first, once for all of them, and level 0 is never formed. No sample
// is negative, so level 1 bounds it closely enough to rule out nearly every family.

#include "workunits/dsp/lanes/simd-inl.h"
#include "workunits/seti/plan/folds.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

using CoarseTag = hn::CappedTag<uint16_t, kRowLanes>;
using Coarse = hn::Vec<CoarseTag>;
inline constexpr CoarseTag kCoarse;
inline constexpr uint32_t kCoarseLanes = hn::MaxLanes(kCoarse);

inline constexpr uint32_t kMaxCoarseSample = UINT16_MAX / kMaxBaseFolds;
// A family at the end of the range is folded whole, and reads this far past the chunk.
inline constexpr uint32_t kCoarsePadding = kMaxBaseFolds;

HWY_INLINE Coarse over(Coarse peak, uint16_t gate) {
  return hn::SaturatedSub(peak, hn::Set(kCoarse, gate));
}

HWY_INLINE bool any_over(Coarse peak, uint16_t gate) {
  return !hn::AllTrue(kCoarse, over(peak, gate) == hn::Zero(kCoarse));
}

template <uint32_t kFolds>
class FamilyFolder {
 public:
  // Whether any value exceeds its level's gate. `profiles` has room for the chunk's length.
  static bool exceeds(const Coarse* HWY_RESTRICT samples, uint32_t profile_length, uint32_t levels,
                      const uint16_t* gates, Coarse* HWY_RESTRICT profiles) {
    const size_t length = profile_length;
    if (levels == 1) return any_over(level_0_peak(samples, length, 0, length), gates[0]);

    const auto [peak_1, peak_2] = fold_twice(samples, length, profiles);
    // The middle of a profile of odd length is in no deeper one.
    const Coarse middle = level_0_peak(samples, length, length / 2, (length + 1) / 2);
    Coarse excess = hn::Or(over(middle, gates[0]), over(peak_1, gates[1]));
    if (levels > 2) excess = hn::Or(excess, over(peak_2, gates[2]));
    for (uint32_t level = 3; level < levels; ++level) {
      excess = hn::Or(excess, over(fold_in_half(profiles, length >> (level - 1)), gates[level]));
    }
    return any_over(excess, 0) || (any_over(peak_1, gates[0] / 2) &&
                                   any_over(level_0_peak(samples, length, 0, length), gates[0]));
  }

 private:
  static constexpr uint32_t kPeriods = kFolds - 1;
  using Values = std::array<Coarse, kPeriods>;  // One place in each period's profile.

  // How much later than the shortest period's a row starts.
  static constexpr uint32_t delay(uint32_t period, uint32_t row) {
    return Period{kFolds, period}.row_start(row);
  }

  static HWY_INLINE Coarse largest(const Values& values) {
    Coarse peak = values[0];
    for (uint32_t period = 1; period < kPeriods; ++period) peak = hn::Max(peak, values[period]);
    return peak;
  }

  // Walks along the profiles of level 1. It keeps the halved samples that it will need again.
  class HalvedRows {
   public:
    HWY_INLINE HalvedRows(const Coarse* samples, size_t length)
        : near_(samples), far_(samples + (length + 1) / 2), length_(length) {
#pragma GCC unroll 4
      for (uint32_t row = 1; row < kFolds; ++row) {
        const uint32_t last = delay(kPeriods - 1, row);
#pragma GCC unroll 4
        for (uint32_t i = 0; i < last; ++i) kept_[row][i + 1] = halved(row, i);
      }
    }

    HWY_INLINE Values next() {
      Values values;
      values.fill(halved(0, 0));
#pragma GCC unroll 4
      for (uint32_t row = 1; row < kFolds; ++row) {
        const uint32_t last = delay(kPeriods - 1, row);
#pragma GCC unroll 4
        for (uint32_t i = 0; i < last; ++i) kept_[row][i] = kept_[row][i + 1];
        kept_[row][last] = halved(row, last);
#pragma GCC unroll 4
        for (uint32_t period = 0; period < kPeriods; ++period)
          values[period] += kept_[row][delay(period, row)];
      }
      ++near_;
      ++far_;
      return values;
    }

   private:
    [[nodiscard]] HWY_INLINE Coarse halved(uint32_t row, uint32_t i) const {
      return hn::AverageRound(near_[row * length_ + i], far_[row * length_ + i]);
    }

    const Coarse* near_;
    const Coarse* far_;
    size_t length_;
    std::array<Values, kFolds> kept_;
  };

  // Stores the profiles of level 2, and returns the peaks of levels 1 and 2.
  static HWY_INLINE std::array<Coarse, 2> fold_twice(const Coarse* HWY_RESTRICT samples,
                                                     size_t length, Coarse* HWY_RESTRICT profiles) {
    Coarse peak_1 = hn::Zero(kCoarse);
    Coarse peak_2 = hn::Zero(kCoarse);
    HalvedRows near_rows(samples, length);
    HalvedRows far_rows(samples + (length / 2 + 1) / 2, length);
    const size_t count = length / 4;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; ++i) {
      Values values = near_rows.next();
      peak_1 = hn::Max(peak_1, largest(values));
      const Values far = far_rows.next();
      peak_1 = hn::Max(peak_1, largest(far));
      for (uint32_t period = 0; period < kPeriods; ++period) {
        *profiles++ = values[period] = hn::AverageRound(values[period], far[period]);
      }
      peak_2 = hn::Max(peak_2, largest(values));
    }
    if (length / 2 % 2 == 1) peak_1 = hn::Max(peak_1, largest(near_rows.next()));
    return {peak_1, peak_2};
  }

  // In place. Returns the peak of the new profiles.
  static HWY_INLINE Coarse fold_in_half(Coarse* profiles, size_t length) {
    const Coarse* far = profiles + (length + 1) / 2 * kPeriods;
    Coarse peak = hn::Zero(kCoarse);
    for (size_t i = 0; i < length / 2 * kPeriods; i += kPeriods) {
      Values values;
      for (uint32_t period = 0; period < kPeriods; ++period) {
        profiles[i + period] = values[period] =
            hn::AverageRound(profiles[i + period], far[i + period]);
      }
      peak = hn::Max(peak, largest(values));
    }
    return peak;
  }

  // Of the places first...end - 1.
  static HWY_INLINE Coarse level_0_peak(const Coarse* samples, size_t length, size_t first,
                                        size_t end) {
    Coarse peak = hn::Zero(kCoarse);
    for (size_t i = first; i < end; ++i) {
      Values values;
      values.fill(samples[i]);
#pragma GCC unroll 4
      for (uint32_t row = 1; row < kFolds; ++row) {
#pragma GCC unroll 4
        for (uint32_t period = 0; period < kPeriods; ++period)
          values[period] += samples[i + row * length + delay(period, row)];
      }
      peak = hn::Max(peak, largest(values));
    }
    return peak;
  }
};

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
