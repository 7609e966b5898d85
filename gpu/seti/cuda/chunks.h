// The searches of chunks: triplets and pulses. A series is one chunk of one bin of one job, and is
// numbered (job * chunks + chunk) * bins + bin.

#pragma once

#include "gpu/seti/cuda/batch.h"
#include "gpu/seti/fold_table.h"
#include "gpu/seti/margins.h"
#include "workunits/seti/plan/folds.h"

namespace chirpgrid::cuda {

// A list that kernels append to. The count starts at 0, and may pass the capacity.
template <class T>
struct DeviceList {
  T* items;
  uint32_t* count;
  uint32_t capacity;
};

// How the coarse fold kernel wants the series: as power / mean - 1 in half precision, in tiles of
// [spectrum][bin] that are `rows` long and `bins` wide.
struct FoldTiles {
  static constexpr uint32_t kSpareRows = 9;  // It reads this far past a chunk's end.

  uint16_t* values;  // Null if there is no pulse search.
  uint32_t bins;
  uint32_t rows;
  bool fit_shared_memory;
  uint32_t warps;  // The most for a block.

  // Its first value. `bins` is a power of two.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE uint16_t* of_series(uint32_t series) const {
    return values + (series & ~(bins - 1)) * rows + (series & (bins - 1));
  }
};

struct ChunkJob {
  Batch batch;
  const float* powers;
  Chunks chunks;
  const float* spectrum_means;  // The largest in each chunk.
  float* inverse_means;         // By series; 0 for those that are not to be searched.
  TripletScreen triplets;       // Its threshold is infinite if there is no triplet search.
  float pulse_power_cap;        // These three are the reporting rule's settings.
  bool levels_profiles;
  bool ranks_folds_by_score;
  DeviceList<uint32_t> triplet_series;
  FoldTiles tiles;

  [[nodiscard]] uint32_t series_count() const {
    return batch.job_count * chunks.count * batch.fft_length;
  }
};

// Fills in inverse_means, triplet_series and tiles.
void summarise_chunks(const ChunkJob& job, cudaStream_t stream);

void screen_triplets(const ChunkJob& job, const BlockLimits& limits, cudaStream_t stream);

// The pulse search, in two steps. A coarse kernel folds every period in half precision and lists
// the few that may matter. A second one folds those again in float32 and nominates.

// The base_folds - 1 periods whose profiles have one length, in one series.
struct FoldGroup {
  uint32_t series;
  uint16_t base_folds;
  uint16_t profile_length;
};

struct PulseJob {
  ChunkJob chunks;
  FoldTable table;
  DeviceList<FoldGroup> hits;
  // By series, and 0 at first: a lower bound on the largest (height - threshold) / samples summed.
  float* best_excesses;
};

// Leaves `values` null.
FoldTiles choose_fold_tiles(uint32_t chunk_length, uint32_t fft_length, const BlockLimits& limits);

// These two split their work into launches of about `launch_operations` each.
void fold_coarsely(const PulseJob& job, double launch_operations, cudaStream_t stream);
void refold_hits(const PulseJob& job, double launch_operations, const BlockLimits& limits,
                 cudaStream_t stream);

}  // namespace chirpgrid::cuda
