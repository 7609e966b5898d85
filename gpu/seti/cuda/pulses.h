// The pulse search, in two steps. A coarse kernel folds every period in half precision and lists
// the few that may matter. A second one folds those again in float32 and nominates.

#pragma once

#include "gpu/seti/cuda/chunks.h"
#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid::cuda {

inline constexpr uint32_t kBaseFoldKinds = kMaxBaseFolds - kMinBaseFolds + 1;
inline constexpr uint32_t kMaxFoldLevels = 12;
static_assert(kMaxPulseChunkLength < 16U << kMaxFoldLevels);

// The base_folds - 1 periods whose profiles have one length, in one series.
struct FoldGroup {
  uint32_t series;
  uint16_t base_folds;
  uint16_t profile_length;
};

// All that is fixed for one chunk length. Arrays are by base_folds - kMinBaseFolds.
struct FoldTable {
  uint32_t levels;
  uint32_t shortest_profile[kBaseFoldKinds];
  uint32_t profile_lengths[kBaseFoldKinds];
  // fold_threshold, by [base folds][level][profile length - the shortest at that level].
  float* thresholds;
  uint32_t row_length;

  // Leaves `thresholds` null.
  static FoldTable for_chunks(uint32_t chunk_length);

  [[nodiscard]] uint32_t threshold_count() const { return kBaseFoldKinds * levels * row_length; }
  [[nodiscard]] CHIRPGRID_HOST_DEVICE uint32_t groups_per_series() const {
    return profile_lengths[0] + profile_lengths[1] + profile_lengths[2];
  }
  // `profile_length` is that of level 0.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE float threshold(uint32_t base_folds, uint32_t profile_length,
                                                      uint32_t level) const {
    const uint32_t kind = base_folds - kMinBaseFolds;
    return thresholds[(kind * levels + level) * row_length + (profile_length >> level) -
                      (shortest_profile[kind] >> level)];
  }
};

struct PulseJob {
  ChunkJob chunks;
  FoldTable table;
  DeviceList<FoldGroup> hits;
  // By series, and 0 at first: a lower bound on the largest (height - threshold) / samples summed.
  float* best_excesses;
};

void fill_fold_thresholds(const FoldTable& table, double pulse_threshold, cudaStream_t stream);

// Leaves `values` null.
FoldTiles choose_fold_tiles(uint32_t chunk_length, uint32_t fft_length, const BlockLimits& limits);

// These two split their work into launches of about `launch_operations` each.
void fold_coarsely(const PulseJob& job, double launch_operations, cudaStream_t stream);
void refold_hits(const PulseJob& job, double launch_operations, const BlockLimits& limits,
                 cudaStream_t stream);

}  // namespace chirpgrid::cuda
