// Upper bounds on the folds of a family of periods, in 16-bit integers with bins in the lanes.
//
// Level 0 adds samples that were rounded up. Each further level takes means of two, rounded up, so
// a value at level j is at least the true fold / 2^j and nothing overflows. The first levels are
// folded depth first in registers, and the family's periods share their loads and their maxima.

#include "gpu/cpu/simd-inl.h"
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

// Folds the levels 0...kDepth in registers, and any others in memory.
template <uint32_t kFolds, uint32_t kDepth>
class FamilyFolder {
 public:
  // Whether any value exceeds its level's gate. `profiles` has room for the chunk's length.
  static bool exceeds(const Coarse* HWY_RESTRICT samples, uint32_t profile_length, uint32_t levels,
                      const uint16_t* gates, Coarse* HWY_RESTRICT profiles) {
    FamilyFolder folder(profile_length);
    size_t length = profile_length >> kDepth;
    for (size_t i = 0; i < length; ++i) {
      const Values values = folder.fold<kDepth>(samples + i);
      for (uint32_t period = 0; period < kPeriods; ++period) {
        profiles[i * kPeriods + period] = values[period];
      }
    }
    Coarse excess = folder.finish<kDepth>(samples, gates);

    for (uint32_t level = kDepth + 1; level < levels; ++level) {
      const Coarse* far = profiles + (length + 1) / 2 * kPeriods;
      length /= 2;
      Coarse peak = hn::Zero(kCoarse);
      for (size_t i = 0; i < length * kPeriods; i += kPeriods) {
        Values values;
        for (uint32_t period = 0; period < kPeriods; ++period) {
          values[period] = hn::AverageRound(profiles[i + period], far[i + period]);
          profiles[i + period] = values[period];
        }
        peak = hn::Max(peak, largest(values));
      }
      excess = hn::Or(excess, over(peak, gates[level]));
    }
    return !hn::AllTrue(kCoarse, excess == hn::Zero(kCoarse));
  }

 private:
  static constexpr uint32_t kPeriods = kFolds - 1;
  using Values = std::array<Coarse, kPeriods>;  // One place in each period's profile.

  HWY_INLINE explicit FamilyFolder(size_t profile_length) : length_(profile_length) {
    for (Coarse& peak : peaks_) peak = hn::Zero(kCoarse);
  }

  static HWY_INLINE Coarse over(Coarse peak, uint16_t gate) {
    return hn::SaturatedSub(peak, hn::Set(kCoarse, gate));
  }

  static HWY_INLINE Coarse largest(const Values& values) {
    Coarse peak = values[0];
    for (uint32_t period = 1; period < kPeriods; ++period) peak = hn::Max(peak, values[period]);
    return peak;
  }

  template <uint32_t kLevel>
  HWY_INLINE Values fold(const Coarse* at) {
    Values values;
    if constexpr (kLevel == 0) {
      for (Coarse& value : values) value = *at;
      for (uint32_t row = 1; row < kFolds; ++row) {
        for (uint32_t period = 0; period < kPeriods; ++period) {
          values[period] += at[row * length_ + Period{kFolds, period}.row_start(row)];
        }
      }
    } else {
      values = fold<kLevel - 1>(at);
      const Values far = fold<kLevel - 1>(at + ((length_ >> (kLevel - 1)) + 1) / 2);
      for (uint32_t period = 0; period < kPeriods; ++period) {
        values[period] = hn::AverageRound(values[period], far[period]);
      }
    }
    peaks_[kLevel] = hn::Max(peaks_[kLevel], largest(values));
    return values;
  }

  // The middle of a profile of odd length is in no deeper one, so it has not been seen yet.
  template <uint32_t kLevel>
  HWY_INLINE Coarse finish(const Coarse* samples, const uint16_t* gates) {
    const size_t length = length_ >> kLevel;
    if (kLevel < kDepth && length % 2 == 1) fold<kLevel>(samples + length / 2);
    const Coarse excess = over(peaks_[kLevel], gates[kLevel]);
    if constexpr (kLevel == 0) {
      return excess;
    } else {
      return hn::Or(excess, finish<kLevel - 1>(samples, gates));
    }
  }

  std::array<Coarse, kDepth + 1> peaks_;
  size_t length_;
};

using FamilyTest = bool (*)(const Coarse*, uint32_t, uint32_t, const uint16_t*, Coarse*);

template <uint32_t kFolds>
FamilyTest family_test(uint32_t levels) {
  if (levels == 1) return FamilyFolder<kFolds, 0>::exceeds;
  return levels == 2 ? FamilyFolder<kFolds, 1>::exceeds : FamilyFolder<kFolds, 2>::exceeds;
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
