// The fine pulse search: the periods that the coarse kernel listed, folded again in float32.
// A warp takes one period. Its lanes are the values of the first level that has under 32, each the
// root of a tree that is walked as in the coarse kernel. Margin: series_sum_interval.
// Traffic: the chunk's powers once a period, a whole row apart. In noise, hits are too few to
// matter.

#include <cuda_fp16.h>

#include <algorithm>

#include "gpu/seti/cuda/chunks.h"
#include "gpu/seti/cuda/series.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kRefoldThreads = 128;
constexpr uint32_t kGroupPeriods = kMaxBaseFolds - 1;

using LevelValues = float[kMaxFoldLevels];

// A series as the coarse kernel has it: in units of its mean, in half precision, and close
// together.
class TileSeries {
 public:
  // Heights, and their baseline, are each off by under half of this.
  static constexpr float kError = 0x1p-8F;

  __device__ TileSeries(const FoldTiles& tiles, uint32_t series)
      : first_(tiles.of_series(series)), stride_(tiles.bins) {}

  __device__ float operator[](uint32_t i) const {
    return __half2float(__ushort_as_half(__ldg(&first_[i * stride_]))) + 1;
  }

 private:
  const uint16_t* first_;
  uint32_t stride_;
};

// Leaves in peaks[level] the largest of this lane's values of that level.
template <class Series>
__device__ __forceinline__ void find_peaks(const Series& y, Period period, uint32_t levels,
                                           float cap, LevelValues& peaks) {
  const uint32_t length = period.profile_length();
  const uint32_t root_level = 32 - __clz(static_cast<int>(length / kWarp));
  const auto second_half = [&](uint32_t level) {
    return (length >> (level - 1)) - (length >> level);
  };
  uint32_t row_starts[kMaxBaseFolds];
#pragma unroll
  for (uint32_t row = 0; row < kMaxBaseFolds; ++row) row_starts[row] = period.row_start(row);

  LevelValues first_halves{};
  float sum = 0;
  uint32_t index = lane_index();
  for (uint32_t leaf = 0; leaf < 1U << root_level; ++leaf) {
    // What lies past the profile's end, and every sum that holds it, is no value of the fold.
    sum = index < length ? 0 : -INFINITY;
#pragma unroll
    for (uint32_t row = 0; row < kMaxBaseFolds; ++row) {
      if (row < period.base_folds && index < length) sum += fminf(y[index + row_starts[row]], cap);
    }
#pragma unroll
    for (uint32_t level = 0; level < kMaxFoldLevels; ++level) {
      peaks[level] = fmaxf(peaks[level], sum);
      if ((leaf >> level & 1) == 0) {
        first_halves[level] = sum;
        index += second_half(level + 1);
        break;
      }
      sum += first_halves[level];
      index -= second_half(level + 1);
    }
  }
#pragma unroll
  for (uint32_t level = 1; level < kMaxFoldLevels; ++level) {
    if (level <= root_level || level >= levels) continue;
    sum += __shfl_down_sync(kAllLanes, sum, second_half(level));
    if (lane_index() < length >> level) peaks[level] = sum;
  }
}

// The whole warp comes here. Each lane sums a row's share by itself, which keeps to kSumError.
template <class Series>
__device__ Interval find_baseline(const PulseJob& job, const Series& y, Period period, float scale,
                                  float error) {
  if (!job.chunks.levels_profiles) return {1, 1};
  float total = 0;
  for (uint32_t row = 0; row < period.base_folds; ++row) {
    float part = 0;
#pragma unroll 8
    for (uint32_t i = lane_index(); i < period.profile_length(); i += kWarp) {
      part += fminf(y[period.row_start(row) + i] * scale, job.chunks.pulse_power_cap);
    }
    total += part;
  }
  const auto covered = static_cast<float>(period.base_folds * period.profile_length());
  return profile_baseline_interval(warp_sum(total), covered, job.chunks.chunks.length, error);
}

struct PeriodValues {
  Interval score;
  Interval excess;
};

// The largest of each over the period's levels. `scale` is 1 / the series' mean.
template <class Series>
__device__ PeriodValues judge_period(const PulseJob& job, const Series& y, Period period,
                                     float scale, float error, float height_error) {
  LevelValues peaks{};
  find_peaks(y, period, job.table.levels, job.chunks.pulse_power_cap / scale, peaks);

  float peak = 0;  // Lane l scores level l.
#pragma unroll
  for (uint32_t level = 0; level < kMaxFoldLevels; ++level) {
    const float of_level = warp_max(peaks[level]);
    if (level == lane_index()) peak = of_level;
  }
  const Interval baseline = find_baseline(job, y, period, scale, error);
  Interval score{-INFINITY, -INFINITY};
  Interval excess = score;
  if (lane_index() < job.table.levels) {
    const auto n = static_cast<float>(period.base_folds << lane_index());
    const Interval threshold =
        job.table.threshold(period.base_folds, period.profile_length(), lane_index());
    Interval height = fold_height_interval(peak * scale, n, error, baseline);
    height = {height.low * (1 - height_error), height.high * (1 + height_error)};
    const auto score_of = [&](float at, float over) { return (at - n) / (over - n); };
    score = {fminf(score_of(height.low, threshold.low), score_of(height.low, threshold.high)),
             fmaxf(score_of(height.high, threshold.low), score_of(height.high, threshold.high))};
    excess = {(height.low - threshold.high) / n, (height.high - threshold.low) / n};
  }
  return {{warp_max(score.low), warp_max(score.high)},
          {warp_max(excess.low), warp_max(excess.high)}};
}

__device__ void refold(const PulseJob& job, uint32_t series, Period period) {
  const ChunkSeries y(job.chunks, series);
  const float scale = job.chunks.inverse_means[series];
  const float error = y.error(1 / scale);
  float* best = &job.chunks.batch.output.state->best_pulse;
  // The coarse kernel allows for a baseline only at its upper levels, so a long burst still hits at
  // many periods. The tile rules those out for a small part of the traffic.
  if (job.chunks.levels_profiles) {
    const TileSeries tile(job.chunks.tiles, series);
    const float most = judge_period(job, tile, period, 1, error, TileSeries::kError).score.high;
    if (__all_sync(kAllLanes, most < fminf(read_best(best), 1))) return;
  }
  auto [score, excess] = judge_period(job, y, period, scale, error, 0);
  if (lane_index() != 0) return;
  if (!contends_for_cell(y.cell_floor(Nomination::kPulse), score, 1)) return;
  if (job.chunks.ranks_folds_by_score) excess = {score.low - 1, score.high - 1};

  // One strong burst passes at every period, but a chunk reports only the fold with most excess.
  const bool may_be_reported =
      excess.high >= 0 && excess.high >= raise_best(&job.best_excesses[series], excess.low);
  const bool may_be_best =
      score.high >= read_best(best) && score.high >= raise_best(best, score.low);
  if (may_be_reported || may_be_best)
    y.nominate(Nomination::kPulse, may_be_reported, score, period);
}

__global__ void __launch_bounds__(kRefoldThreads)
    refold_kernel(const __grid_constant__ PulseJob job, uint32_t first_hit, uint32_t end_hit) {
  if (*job.hits.count > job.hits.capacity) return;  // The range will be screened again.
  const uint32_t chunk_length = job.chunks.chunks.length;
  const uint32_t end = min(*job.hits.count, end_hit) * kGroupPeriods;
  for (uint32_t item = first_hit * kGroupPeriods + (blockIdx.x * blockDim.x + threadIdx.x) / kWarp;
       item < end; item += gridDim.x * blockDim.x / kWarp) {
    const FoldGroup group = job.hits.items[item / kGroupPeriods];
    const uint32_t base_folds = group.base_folds;
    const Period period{base_folds, group.profile_length * (base_folds - 1) + item % kGroupPeriods};
    if (period.profile_length() == group.profile_length &&
        period.steps >= shortest_steps(chunk_length, base_folds) &&
        period.steps <= longest_steps(chunk_length, base_folds) &&
        job.chunks.inverse_means[group.series] != 0) {
      refold(job, group.series, period);
    }
  }
}

}  // namespace

void refold_hits(const PulseJob& job, double launch_operations, const BlockLimits& limits,
                 cudaStream_t stream) {
  // Only the card knows how many hits there are, so the launches are sized for a full list.
  constexpr double kOperationsPerLoad = 12;
  const double hit_operations = kOperationsPerLoad * job.chunks.chunks.length;
  const auto launch_hits = static_cast<uint32_t>(
      std::clamp<double>(launch_operations / hit_operations, 1, job.hits.capacity));
  for (uint32_t first = 0; first < job.hits.capacity; first += launch_hits) {
    launch(refold_kernel, 12 * limits.multiprocessors, kRefoldThreads, 0, stream, job, first,
           std::min(first + launch_hits, job.hits.capacity));
  }
}

}  // namespace chirpgrid::cuda
