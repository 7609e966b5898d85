// Each series' mean, and the triplet search.

#include <cuda_fp16.h>

#include <algorithm>
#include <bit>

#include "gpu/seti/cuda/series.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kChunkThreads = 256;

constexpr uint32_t kMostSummaryThreads = 512;
constexpr uint32_t kHeldRows = 16;  // In flight together. Three levels of sums keep to kSumError.

// Of two neighbouring bins.
struct alignas(16) Summary {
  float2 sum;
  float2 largest;

  __device__ void add(const Summary& other) {
    sum = {sum.x + other.sum.x, sum.y + other.sum.y};
    largest = {fmaxf(largest.x, other.largest.x), fmaxf(largest.y, other.largest.y)};
  }
};

struct Verdict {
  float inverse_mean;  // 0 if the series is not to be searched.
  float high_from;     // Infinite if it cannot have a triplet that matters.
  uint32_t highs;      // Counted so far.
};

__device__ Verdict judge_series(const ChunkJob& job, const ChunkSeries& y, float sum,
                                float largest) {
  if (y.bin() == 0 || y.silent()) return {0, INFINITY, 0};
  const float mean = sum / job.chunks.length;
  const float error = y.error(mean);
  if (!(error < kMaxSeriesError)) {
    y.nominate(Nomination::kWholePair, true);
    return {0, INFINITY, 0};
  }
  const Interval peak = series_sum_interval(largest / mean, 1, error);
  const float high_from = triplet_tests(job.triplets, peak, mean, error).loose.high_from;
  const bool matters =
      largest >= high_from && contends_for_cell(y.cell_floor(Nomination::kTriplet), peak, INFINITY);
  return {1 / mean, matters ? high_from : INFINITY, 0};
}

// A thread's rows of two bins: every blockDim.y-th, kHeldRows at a time.
class HeldRows {
 public:
  __device__ HeldRows(const ChunkJob& job, uint32_t series)
      : first_(reinterpret_cast<const float2*>(ChunkSeries(job, series).first())),
        row_stride_(job.batch.fft_length / 2),
        length_(job.chunks.length) {}

  __device__ static uint32_t row(uint32_t turn, uint32_t e) {
    return (turn * kHeldRows + e) * blockDim.y + threadIdx.y;
  }
  // Rows past the chunk's end are 0.
  __device__ __forceinline__ void load(uint32_t turn) {
    const float2* in = first_ + row(turn, 0) * row_stride_;
#pragma unroll
    for (uint32_t e = 0; e < kHeldRows; ++e, in += blockDim.y * row_stride_) {
      powers[e] = row(turn, e) < length_ ? __ldg(in) : float2{};
    }
  }

  float2 powers[kHeldRows];

 private:
  const float2* first_;
  uint32_t row_stride_;
  uint32_t length_;
};

// A triplet needs three highs, so the third lists its series.
__device__ __forceinline__ void count_highs(const ChunkJob& job, const HeldRows& rows,
                                            uint32_t series, float2 high_from, Verdict* verdicts) {
  uint32_t highs[2]{};
#pragma unroll
  for (const float2& powers : rows.powers) {
    highs[0] += powers.x >= high_from.x ? 1 : 0;
    highs[1] += powers.y >= high_from.y ? 1 : 0;
  }
#pragma unroll
  for (uint32_t bin = 0; bin < 2; ++bin) {
    if (highs[bin] == 0) continue;
    const uint32_t before = atomicAdd(&verdicts[bin].highs, highs[bin]);
    if (before < 3 && before + highs[bin] >= 3) {
      append(job.triplet_series, series + bin, job.batch.output);
    }
  }
}

// Finds each series' mean, lists those that may have a triplet, and writes the fold kernel's tiles.
// A chunk of up to 2048 spectra stays in registers meanwhile.
// Traffic: 4 B read and 2 B written for each sample of each chunk.
// Launch:  threads (pairs of bins, shares of a series); one-dimensional grid over the series.
__global__ void __launch_bounds__(kMostSummaryThreads, 2)
    summary_kernel(const __grid_constant__ ChunkJob job, uint32_t turns) {
  __shared__ Summary shares[kMostSummaryThreads];
  __shared__ Verdict verdicts[2 * kChunkThreads];
  // Backwards, because what was written last is still in L2.
  const uint32_t first_series = (gridDim.x - 1 - blockIdx.x) * 2 * blockDim.x;
  const uint32_t series = first_series + 2 * threadIdx.x;
  const uint32_t thread = threadIdx.y * blockDim.x + threadIdx.x;
  HeldRows rows(job, series);
  Summary own{};
  for (uint32_t turn = turns; turn-- > 0;) {
    rows.load(turn);
    Summary part{};
#pragma unroll
    for (const float2& powers : rows.powers) part.add({powers, powers});
    own.add(part);
  }
  shares[thread] = own;
  __syncthreads();
  for (uint32_t bin = thread; bin < 2 * blockDim.x; bin += blockDim.x * blockDim.y) {
    Summary all{};
    for (uint32_t share = 0; share < blockDim.y; ++share)
      all.add(shares[share * blockDim.x + bin / 2]);
    verdicts[bin] =
        judge_series(job, {job, first_series + bin}, bin % 2 == 0 ? all.sum.x : all.sum.y,
                     bin % 2 == 0 ? all.largest.x : all.largest.y);
    job.inverse_means[first_series + bin] = verdicts[bin].inverse_mean;
  }
  __syncthreads();

  Verdict* own_verdicts = verdicts + 2 * threadIdx.x;
  const float2 scale{own_verdicts[0].inverse_mean, own_verdicts[1].inverse_mean};
  const float2 high_from{own_verdicts[0].high_from, own_verdicts[1].high_from};
  const bool has_highs = own.largest.x >= high_from.x || own.largest.y >= high_from.y;
  const FoldTiles& tiles = job.tiles;
  if (tiles.values == nullptr && !has_highs) return;
  const half2 cap = __half2half2(__float2half_ru(job.pulse_power_cap - 1));
  for (uint32_t turn = 0; turn < turns; ++turn) {
    if (turn > 0) rows.load(turn);
    if (has_highs) count_highs(job, rows, series, high_from, own_verdicts);
    if (tiles.values == nullptr) continue;
    half2* out = reinterpret_cast<half2*>(tiles.of_series(series) + rows.row(turn, 0) * tiles.bins);
#pragma unroll
    for (uint32_t e = 0; e < kHeldRows; ++e, out += blockDim.y * tiles.bins / 2) {
      const float2 powers = rows.powers[e];
      const half2 values =
          __floats2half2_rn(fmaf(powers.x, scale.x, -1), fmaf(powers.y, scale.y, -1));
      if (rows.row(turn, e) < tiles.rows) *out = __hmin2(values, cap);
    }
  }
  if (tiles.values == nullptr) return;
  for (uint32_t row = rows.row(turns, 0); row < tiles.rows; row += blockDim.y) {
    *reinterpret_cast<half2*>(tiles.of_series(series) + row * tiles.bins) = __float2half2_rn(-1);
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
  // Four pairs of bins fill a sector of memory.
  const uint32_t shares =
      std::clamp(std::bit_ceil(job.chunks.length) / kHeldRows, 1U, kMostSummaryThreads / 4);
  const uint32_t threads = shares <= 8 ? kChunkThreads : kMostSummaryThreads;
  const uint32_t bins = std::min(2 * threads / shares, job.batch.fft_length);
  launch(summary_kernel, job.series_count() / bins, {bins / 2, shares}, 0, stream, job,
         divide_up(job.chunks.length, shares * kHeldRows));
}

void screen_triplets(const ChunkJob& job, const BlockLimits& limits, cudaStream_t stream) {
  const uint32_t threads = std::clamp(std::bit_floor(job.chunks.length) / 8, kWarp, kChunkThreads);
  launch(triplet_kernel, std::min(job.series_count(), 4 * limits.multiprocessors), threads, 0,
         stream, job);
}

}  // namespace chirpgrid::cuda
