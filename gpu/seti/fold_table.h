// All that is fixed for the folds of one chunk length. Kernels have no float64 to find thresholds
// with, and there are too many for the host, so they get a line through each level's.

#ifdef __cplusplus
#pragma once

#include <algorithm>
#include <cmath>

#include "gpu/seti/margins.h"
#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
#endif

enum { kBaseFoldKinds = 3, kMaxFoldLevels = 12 };

// fold_threshold against the logarithm of the profile's length over the shortest.
struct ThresholdLine {
  float start;
  float slope;
  float error;
};

// It holds fold_threshold. The two lengths are those of the line's level.
CHIRPGRID_HOST_DEVICE inline Interval threshold_on(ThresholdLine line, uint32_t profile_length,
                                                   uint32_t shortest) {
  const float middle =
      line.start + line.slope * log(convert_float(profile_length) / convert_float(shortest));
  return interval(middle - line.error, middle + line.error);
}

// Arrays are by base_folds - kMinBaseFolds.
struct FoldTable {
  uint32_t levels;
  uint32_t shortest_profile[kBaseFoldKinds];
  uint32_t profile_lengths[kBaseFoldKinds];
  ThresholdLine lines[kBaseFoldKinds][kMaxFoldLevels];

#ifdef __cplusplus
  [[nodiscard]] CHIRPGRID_HOST_DEVICE uint32_t groups_per_series() const {
    return profile_lengths[0] + profile_lengths[1] + profile_lengths[2];
  }
  // `profile_length` is that of level 0.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE Interval threshold(uint32_t base_folds,
                                                         uint32_t profile_length,
                                                         uint32_t level) const {
    const uint32_t kind = base_folds - kMinBaseFolds;
    return threshold_on(lines[kind][level], profile_length >> level,
                        shortest_profile[kind] >> level);
  }
#endif
};

#ifdef __cplusplus
static_assert(kBaseFoldKinds == kMaxBaseFolds - kMinBaseFolds + 1);
static_assert(kMaxPulseChunkLength < 16U << kMaxFoldLevels);

// The exact root is concave in the logarithm, so it is nowhere further from its chord than twice as
// far as in the middle. The solver misses ln Q by up to 1e-4 of it, and ln Q falls by at least
// 1 - (n - 1) / x for each unit of x. That looseness is in the three points as well as in the
// value.
inline ThresholdLine make_threshold_line(double pulse_threshold, uint32_t samples_summed,
                                         uint32_t shortest, uint32_t longest) {
  const double span = std::log(1.0 * longest / shortest);
  const auto at = [&](double share) {
    return fold_threshold(pulse_threshold + share * span, samples_summed, shortest);
  };
  const double start = at(0);
  const double end = at(1);
  const double looseness =
      1.1e-4 * (pulse_threshold + std::log(longest)) * start / (start - samples_summed + 1);
  const double sag = std::fabs(at(0.5) - (start + end) / 2) + 2 * looseness;
  constexpr double kFloatError = 1e-6;
  return {static_cast<float>(start), span > 0 ? static_cast<float>((end - start) / span) : 0,
          static_cast<float>(2 * sag + 2 * looseness + kFloatError * end)};
}

inline FoldTable make_fold_table(uint32_t chunk_length, double pulse_threshold) {
  FoldTable table{};
  table.levels = fold_levels(chunk_length);
  for (uint32_t kind = 0; kind < kBaseFoldKinds; ++kind) {
    const uint32_t folds = kind + kMinBaseFolds;
    const uint32_t longest = Period{folds, longest_steps(chunk_length, folds)}.profile_length();
    // The shortest chunks have no period at all for some base folds.
    const uint32_t shortest =
        std::min(Period{folds, shortest_steps(chunk_length, folds)}.profile_length(), longest);
    table.shortest_profile[kind] = shortest;
    table.profile_lengths[kind] = longest - shortest + 1;
    for (uint32_t level = 0; level < table.levels; ++level) {
      table.lines[kind][level] =
          make_threshold_line(pulse_threshold, folds << level, shortest >> level, longest >> level);
    }
  }
  return table;
}

}  // namespace chirpgrid
#endif
