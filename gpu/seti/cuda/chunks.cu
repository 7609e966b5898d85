// Each series' mean, and the triplet search.

#include <cuda_fp16.h>

#include <algorithm>
#include <bit>

#include "gpu/seti/cuda/series.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kChunkThreads = 256;

struct Summary {
  float sum;
  float first;  // The three largest.
  float second;
  float third;

  __device__ void rank(float power) {
    third = fmaxf(third, fminf(second, power));
    second = fmaxf(second, fminf(first, power));
    first = fmaxf(first, power);
  }
};

__device__ Summary summarise_share(const ChunkSeries& y, uint32_t length) {
  constexpr uint32_t kLoads = 16;  // In flight together. The two levels of sums keep to kSumError.
  Summary summary{};
  for (uint32_t first = threadIdx.y; first < length; first += kLoads * blockDim.y) {
    float powers[kLoads];
#pragma unroll
    for (uint32_t e = 0; e < kLoads; ++e) {
      const uint32_t i = first + e * blockDim.y;
      powers[e] = i < length ? y[i] : 0;
    }
    float part = 0;
#pragma unroll
    for (const float power : powers) {
      part += power;
      summary.rank(power);
    }
    summary.sum += part;
  }
  return summary;
}

// Returns 1 / the mean, or 0 if the series is not to be searched.
__device__ float judge_summary(const ChunkJob& job, const ChunkSeries& y, uint32_t series,
                               Summary summary) {
  if (y.bin() == 0 || y.silent()) return 0;
  const float mean = summary.sum / job.chunks.length;
  const float error = y.error(mean);
  if (!(error < kMaxSeriesError)) {
    y.nominate(Nomination::kWholePair, true);
    return 0;
  }
  const Interval largest = series_sum_interval(summary.first / mean, 1, error);
  if (summary.third >= triplet_tests(job.triplets, largest, mean, error).loose.high_from &&
      contends_for_cell(y.cell_floor(Nomination::kTriplet), largest, INFINITY)) {
    append(job.triplet_series, series, job.batch.output);
  }
  return 1 / mean;
}

// Finds each series' mean and third largest power; a triplet needs three highs. Then it writes the
// fold kernel's tiles, from powers that are still in the cache.
// Traffic: 4 B read and 2 B written for each sample of each chunk.
// Launch:  threads (bins, shares of a series); one-dimensional grid over the series.
__global__ void __launch_bounds__(kChunkThreads)
    summary_kernel(const __grid_constant__ ChunkJob job) {
  __shared__ Summary shares[kChunkThreads];
  __shared__ float scales[kChunkThreads];
  const uint32_t series = blockIdx.x * blockDim.x + threadIdx.x;
  const ChunkSeries y(job, series);
  const uint32_t length = job.chunks.length;
  shares[threadIdx.y * blockDim.x + threadIdx.x] = summarise_share(y, length);
  __syncthreads();
  if (threadIdx.y == 0) {
    Summary all{};
    for (uint32_t share = 0; share < blockDim.y; ++share) {
      const Summary other = shares[share * blockDim.x + threadIdx.x];
      all.sum += other.sum;
      all.rank(other.first);
      all.rank(other.second);
      all.rank(other.third);
    }
    job.inverse_means[series] = scales[threadIdx.x] = judge_summary(job, y, series, all);
  }
  const FoldTiles& tiles = job.tiles;
  if (tiles.values == nullptr) return;
  __syncthreads();

  const float scale = scales[threadIdx.x];
  uint16_t* out =
      tiles.values + series / tiles.bins * tiles.bins * tiles.rows + series % tiles.bins;
#pragma unroll 8
  for (uint32_t i = threadIdx.y; i < tiles.rows; i += blockDim.y) {
    const float power = i < length ? y[i] : 0;
    out[i * tiles.bins] =
        __half_as_ushort(__float2half_rn(fminf(fmaf(power, scale, -1), job.pulse_power_cap - 1)));
  }
}

// For the whole block.
__device__ bool has_triplet(const ChunkSeries& y, TripletGates gates, const uint32_t* highs,
                            uint32_t count) {
  bool found = false;
  for (uint32_t two = threadIdx.x; !found && two < count * count; two += blockDim.x) {
    found = gates.span_triplet(y, highs[two / count], highs[two % count]);
  }
  return __syncthreads_or(found) != 0;
}

// Tries every two highs of the listed series. Margin: series_sum_interval.
// Launch: a block takes one series at a time.
__global__ void __launch_bounds__(kChunkThreads)
    triplet_kernel(const __grid_constant__ ChunkJob job) {
  constexpr uint32_t kMaxHighs = 512;  // With more, the series is always nominated.
  __shared__ uint32_t highs[kMaxHighs];
  __shared__ uint32_t high_count;
  __shared__ float largest;
  for (uint32_t item = blockIdx.x; item < *job.triplet_series.count; item += gridDim.x) {
    const uint32_t series = job.triplet_series.items[item];
    const ChunkSeries y(job, series);
    const float mean = 1 / job.inverse_means[series];
    const float error = y.error(mean);
    const float maybe_high = series_sum_gate(job.triplets.threshold, 1, error) * mean;
    if (threadIdx.x == 0) {
      high_count = 0;
      largest = 0;
    }
    __syncthreads();
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < job.chunks.length; i += blockDim.x) {
      const float power = y[i];
      if (power < maybe_high) continue;
      raise_best(&largest, power);
      if (const uint32_t slot = atomicAdd(&high_count, 1); slot < kMaxHighs) highs[slot] = i;
    }
    __syncthreads();
    const bool untried = high_count > kMaxHighs;
    const uint32_t count = min(high_count, kMaxHighs);
    Interval value = series_sum_interval(largest / mean, 1, error);
    const TripletTests tests = triplet_tests(job.triplets, value, mean, error);
    if (!has_triplet(y, tests.loose, highs, count) && !untried) continue;
    if (job.triplets.scores_by_chunk && !has_triplet(y, tests.strict, highs, count)) {
      value.low = 0;
    }
    if (threadIdx.x == 0 && contends_for_cell(y.cell_floor(Nomination::kTriplet), value, 0)) {
      y.nominate(Nomination::kTriplet, true, value);
    }
  }
}

}  // namespace

void summarise_chunks(const ChunkJob& job, cudaStream_t stream) {
  const uint32_t shares = std::clamp(std::bit_floor(job.chunks.length) / 32, 1U, 32U);
  const uint32_t bins = std::min(kChunkThreads / shares, job.batch.fft_length);
  launch(summary_kernel, job.series_count() / bins, {bins, shares}, 0, stream, job);
}

void screen_triplets(const ChunkJob& job, const BlockLimits& limits, cudaStream_t stream) {
  const uint32_t threads = std::clamp(std::bit_floor(job.chunks.length) / 8, kWarp, kChunkThreads);
  launch(triplet_kernel, std::min(job.series_count(), 4 * limits.multiprocessors), threads, 0,
         stream, job);
}

}  // namespace chirpgrid::cuda
