// The searches of chunks: triplets and pulses. A series is one chunk of one bin of one job, and is
// numbered (job * chunks + chunk) * bins + bin.

#pragma once

#include "gpu/seti/cuda/batch.h"
#include "gpu/seti/margins.h"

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
  static constexpr uint32_t kSpareRows = 4;  // It reads this far past a chunk's end.

  uint16_t* values;  // Null if there is no pulse search.
  uint32_t bins;
  uint32_t rows;
  bool fit_shared_memory;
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

}  // namespace chirpgrid::cuda
