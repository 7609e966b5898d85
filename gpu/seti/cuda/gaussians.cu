// The Gaussian search, in three steps of falling numbers and rising cost.
// 1. A thread slides the baseline's window along one bin's series. No variance is under 1, so the
//    null chi-square is at most R * mean of (y / baseline - 1)^2, for R spectra a point. That needs
//    only the baseline and the series' first two moments.
// 2. The positions that are left are dealt out to the lanes, which find the height and with it a
//    closer bound.
// 3. The warp fits what is still left together.
// The second screen of the definition is left to float64.
//
// Margins: series_sum_interval, gaussian_height_interval, chi_square_interval, least_chi_square.
// Traffic: 4 B a sample read.
// Launch:  128 threads for up to 128 bins; grid (bin tiles, jobs); up to 36 KiB of shared memory.

#include "gpu/seti/cuda/gaussians.h"

#include <algorithm>

#include "gpu/seti/cuda/device.cuh"
#include "gpu/seti/margins.h"
#include "workunits/seti/plan/statistics.h"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kGaussianThreads = 128;

// One bin's resampled series in shared memory, in units of the spectrum's mean.
struct Series {
  const float* first;
  uint32_t stride;
  uint32_t bin;

  __device__ float operator[](uint32_t point) const { return first[point * stride]; }
};

struct Moments {
  float count = 0;
  float sum = 0;
  float squares = 0;

  __device__ void add(float y) {
    sum += y;
    squares = fmaf(y, y, squares);
  }
  // The sum of (y - level)^2.
  [[nodiscard]] __device__ float scatter(float level) const {
    return squares - 2 * level * sum + count * level * level;
  }
};

__device__ uint32_t window_start(uint32_t position, uint32_t reach) {
  return max(position, reach) - reach;
}
__device__ uint32_t window_end(const GaussianJob& job, uint32_t position, uint32_t reach) {
  return min(position + reach + 1, job.points);
}
__device__ float baseline_count(const GaussianJob& job, uint32_t position) {
  const uint32_t reach = 2 * job.half_width;
  return static_cast<float>(job.points - window_end(job, position, reach) +
                            window_start(position, reach));
}

__host__ __device__ uint32_t tile_stride(uint32_t tile_bins) { return tile_bins + 4; }

__device__ void add_to(float4& sum, float4 term) {
  sum = {sum.x + term.x, sum.y + term.y, sum.z + term.z, sum.w + term.w};
}

// A thread sums four bins of a point at a time, and always has eight loads in flight: kRun spectra
// each of 8 / kRun points. Longer runs take several turns.
template <uint32_t kRun>
__device__ __forceinline__ void resample(const GaussianJob& job, uint32_t tile_bins, float* tile) {
  constexpr uint32_t kPoints = 8 / kRun;
  const uint32_t row = job.batch.fft_length / 4;
  const uint32_t run = kRun < 8 ? kRun : job.batch.spectra / job.points;
  const uint32_t column = threadIdx.x % (tile_bins / 4);
  const uint32_t point_step = kGaussianThreads / (tile_bins / 4);
  const float4* powers =
      reinterpret_cast<const float4*>(job.powers + blockIdx.y * job.batch.samples() +
                                      blockIdx.x * tile_bins) +
      column;
  const float scale = 1 / (job.spectrum_mean * static_cast<float>(run));
  for (uint32_t first = threadIdx.x / (tile_bins / 4); first < job.points;
       first += kPoints * point_step) {
    float4 sums[kPoints]{};
    // Two levels of sums keep the rounding of long runs within kSumError.
    for (uint32_t done = 0; done < run; done += 256) {
      float4 parts[kPoints]{};
      for (uint32_t spectrum = done; spectrum < min(done + 256, run); spectrum += kRun) {
        float4 loaded[8];
#pragma unroll
        for (uint32_t i = 0; i < 8; ++i) {
          const uint32_t point = min(first + i / kRun * point_step, job.points - 1);
          loaded[i] = __ldcs(&powers[(point * run + spectrum + i % kRun) * row]);
        }
#pragma unroll
        for (uint32_t i = 0; i < 8; ++i) add_to(parts[i / kRun], loaded[i]);
      }
#pragma unroll
      for (uint32_t i = 0; i < kPoints; ++i) add_to(sums[i], parts[i]);
    }
#pragma unroll
    for (uint32_t i = 0; i < kPoints; ++i) {
      const uint32_t point = first + i * point_step;
      if (point >= job.points) break;
      reinterpret_cast<float4*>(tile + point * tile_stride(tile_bins))[column] = {
          sums[i].x * scale, sums[i].y * scale, sums[i].z * scale, sums[i].w * scale};
    }
  }
}

// log_gamma_q in float32, without its term in `a` alone. The continued fraction's terms fall faster
// than by halves once they are this small, and each of its few dozen steps rounds by under 1e-6.
__device__ Interval gamma_tail(float a, float x) {
  float b = x + 1 - a;
  float fraction = b;
  float numerator_ratio = b;
  float denominator_ratio = 0;
  float change = 0;
  for (float i = 1; fabsf(change - 1) > 1e-6F && i < 200; ++i) {
    const float term = i * (a - i);
    b += 2;
    denominator_ratio = 1 / (b + term * denominator_ratio);
    numerator_ratio = b + term / numerator_ratio;
    change = numerator_ratio * denominator_ratio;
    fraction *= change;
  }
  const float power = a * logf(x);
  const float value = power - x - logf(fraction);
  const float error = 1e-3F + 2e-6F * (power + x);
  return {value - error, value + error};
}

// It holds gaussian_evidence less the plan's threshold_evidence.
__device__ __noinline__ Interval fit_score(const GaussianJob& job, float chi, float null_chi) {
  const float half = static_cast<float>(job.points) / 2;
  const Interval fit = gamma_tail(half - 1, fmaxf(half * chi, half));
  const Interval flat = gamma_tail(half - 0.5F, fmaxf(half * null_chi, half + 0.5F));
  return {fit.low - flat.high + job.score_offset, fit.high - flat.low + job.score_offset};
}

__device__ void nominate_fit(const GaussianJob& job, uint32_t bin, uint32_t position,
                             bool may_be_reported, Interval chi, Interval null_chi) {
  const float high = fit_score(job, chi.low, null_chi.high).high;
  if (!may_be_reported && high < job.best_score) return;
  nominate(job.batch.output, {Nomination::kGaussian,
                              may_be_reported,
                              job.batch.jobs[blockIdx.y].pair,
                              bin,
                              position,
                              {},
                              fit_score(job, chi.high, null_chi.low).low,
                              high});
}

// The whole warp comes here with one series and position.
__device__ void fit_together(const GaussianJob& job, Series y, uint32_t position) {
  const auto distance = [&](uint32_t point) { return __usad(point, position, 0); };
  float outer_sum = 0;
  float weighted_sum = 0;
  for (uint32_t i = lane_index(); i < job.points; i += kWarp) {
    if (distance(i) > 2 * job.half_width) outer_sum += y[i];
    if (distance(i) <= job.half_width) weighted_sum += y[i] * __ldg(&job.weights[distance(i)]);
  }
  const float baseline = warp_sum(outer_sum) / baseline_count(job, position);
  if (!(baseline > 0)) return;
  const float error = series_error(baseline, 1, job.batch.margin_length);
  const bool bounded = error < kMaxSeriesError;
  const float height = warp_sum(weighted_sum) / (job.weight_sum * baseline) - 1;
  const float most_height = gaussian_height_interval(height, error).high;
  if (bounded && most_height < job.least_height) return;

  float chi_sum = 0;
  float null_sum = 0;
  float data_sum = 0;
  float misfit = 0;
  float total = 0;
  for (uint32_t i = lane_index(); i < job.points; i += kWarp) {
    const float data = y[i] / baseline;
    const float model = height * __ldg(&job.weights[distance(i)]);
    const float weight = 1 / (1 + 2 * sqrtf(fmaxf(model, 0)));
    chi_sum += (data - 1 - model) * (data - 1 - model) * weight;
    null_sum += (data - 1) * (data - 1) * weight;
    data_sum += data * data;
    misfit += (data - 1 - model) * (data - 1 - model);
    total += data;
  }
  const float run = static_cast<float>(job.batch.spectra) / job.points;
  if (least_chi_square(warp_sum(misfit) / job.points, height, warp_sum(total), run, error) >
      job.chi_square_threshold)
    return;
  if (!bounded) {
    if (lane_index() == 0) {
      nominate(job.batch.output, {Nomination::kGaussian,
                                  true,
                                  job.batch.jobs[blockIdx.y].pair,
                                  y.bin,
                                  position,
                                  {},
                                  -INFINITY,
                                  INFINITY});
    }
    return;
  }
  const float scale = run / job.points;
  const float data_square = warp_sum(data_sum) * scale;
  const Interval chi = chi_square_interval(warp_sum(chi_sum) * scale, data_square, error);
  const Interval null_chi = chi_square_interval(warp_sum(null_sum) * scale, data_square, error);
  if (chi.low > job.chi_square_threshold) return;
  const auto step = static_cast<uint32_t>(fmaxf(chi.low - 1, 0) / kChiSquareStep);
  if (null_chi.high < job.least_null_chi_squares[min(step, kChiSquareSteps - 1U)]) return;
  const bool may_be_reported =
      most_height >= job.peak_power_threshold && null_chi.high >= job.null_chi_square_threshold;
  if (lane_index() == 0 && (may_be_reported || job.seek_best)) {
    nominate_fit(job, y.bin, position, may_be_reported, chi, null_chi);
  }
}

// Step 2. Within half_width of the position, and again within twice that, the variance is at least
// what it is at the outer edge.
__device__ bool may_matter(const GaussianJob& job, Series y, const Moments& all,
                           uint32_t position) {
  const uint32_t width = job.half_width;
  Moments core{2.0F * width + 1};
  core.add(y[position]);
  float weighted_sum = core.sum;
  Moments ring{all.count - core.count - baseline_count(job, position)};
#pragma unroll 2
  for (uint32_t distance = 1; distance <= width; ++distance) {
    const float before = y[position - distance];
    const float after = y[position + distance];
    core.add(before);
    core.add(after);
    weighted_sum = fmaf(before + after, __ldg(&job.weights[distance]), weighted_sum);
    if (position >= width + distance) ring.add(y[position - width - distance]);
    if (position + width + distance < job.points) ring.add(y[position + width + distance]);
  }
  const float outer_sum = all.sum - core.sum - ring.sum;
  const float baseline = outer_sum / (all.count - core.count - ring.count);
  const float error =
      series_error(baseline, 1, job.batch.margin_length) + kWindowError * all.sum / outer_sum;
  if (!(error < kMaxSeriesError)) return true;
  const float height = weighted_sum / (job.weight_sum * baseline) - 1;
  if (gaussian_height_interval(height, error).high < job.least_height) return false;

  const auto relief = [&](uint32_t edge) {
    const float weight = __ldg(&job.weights[min(edge, job.points - 1)]);
    return 1 - 1 / (1 + 2 * sqrtf(fmaxf(height, 0) * weight));
  };
  const float scale = job.batch.spectra / (all.count * all.count * baseline * baseline);
  const float bound = all.scatter(baseline) - relief(width) * core.scatter(baseline) -
                      relief(2 * width) * ring.scatter(baseline) +
                      4 * kSumError * (all.squares + all.count * baseline * baseline);
  return chi_square_interval(bound * scale, all.squares * scale, error).high >=
         job.least_null_chi_squares[0];
}

__device__ BaselineGate closed_gate() { return {0, 0, 0, INFINITY}; }

// The first screen of the definition. Returns a gate that admits nothing if the series fails it.
__device__ BaselineGate screen_series(const GaussianJob& job, Series y, Moments& all) {
  float largest = 0;
  for (uint32_t first = 0; first < job.points; first += 8) {
#pragma unroll
    for (uint32_t i = first; i < first + 8; ++i) {
      all.add(y[i]);
      largest = fmaxf(largest, y[i]);
    }
  }
  const float mean = all.sum / all.count;
  const float error = series_error(mean, 1, job.batch.margin_length);
  if (!(error < kMaxSeriesError)) {
    nominate(job.batch.output, {Nomination::kWholePair, true, job.batch.jobs[blockIdx.y].pair});
    return closed_gate();
  }
  if (series_sum_interval(largest / mean, 1, error).high < job.power_threshold)
    return closed_gate();
  if (job.seek_first_fit) {
    nominate(job.batch.output, {Nomination::kGaussian, true, job.batch.jobs[blockIdx.y].pair, y.bin,
                                Nomination::kWholeSeries});
  }
  return baseline_gate(sqrtf(job.least_null_chi_squares[0] * all.count / job.batch.spectra),
                       all.count, all.sum, all.squares, error);
}

// Step 1, for up to 32 positions. `outer_sum` is the baseline's sum at the position before `first`.
__device__ uint32_t slide_window(const GaussianJob& job, Series y, const BaselineGate& gate,
                                 uint32_t first, float& outer_sum) {
  const uint32_t reach = 2 * job.half_width;
  const uint32_t end = min(first + kWarp, job.end_position);
  uint32_t admitted = 0;
#pragma unroll 4
  for (uint32_t position = first; position < end; ++position) {
    if (position > reach) outer_sum += y[position - reach - 1];
    if (position + reach < job.points) outer_sum -= y[position + reach];
    if (gate_admits(gate, baseline_count(job, position), outer_sum))
      admitted |= 1U << (position - first);
  }
  return admitted;
}

// Steps 2 and 3, for the positions first + i whose bit i is set in some lane's `admitted`.
__device__ void examine(const GaussianJob& job, Series y, const Moments& all, uint32_t first,
                        uint32_t admitted) {
  uint32_t counted = __popc(admitted);  // In this lane and those below.
  for (uint32_t step = 1; step < kWarp; step *= 2) {
    const uint32_t below = __shfl_up_sync(kAllLanes, counted, step);
    if (lane_index() >= step) counted += below;
  }
  const uint32_t total = __shfl_sync(kAllLanes, counted, kWarp - 1);
  const auto series_of = [&](uint32_t lane) {
    const int offset = static_cast<int>(lane - lane_index());
    return Series{y.first + offset, y.stride, y.bin + offset};
  };
  for (uint32_t dealt = 0; dealt < total; dealt += kWarp) {
    const uint32_t item = min(dealt + lane_index(), total - 1);
    uint32_t owner = 0;
    for (uint32_t step = kWarp / 2; step > 0; step /= 2) {
      if (__shfl_sync(kAllLanes, counted, owner + step - 1) <= item) owner += step;
    }
    const uint32_t from_top = __shfl_sync(kAllLanes, counted, owner) - item;
    const uint32_t bits = __shfl_sync(kAllLanes, admitted, owner);
    uint32_t offset = 0;  // The highest with from_top set bits at or above it.
    for (uint32_t step = kWarp / 2; step > 0; step /= 2) {
      if (__popc(bits >> (offset + step)) >= from_top) offset += step;
    }
    const Moments owners{all.count, __shfl_sync(kAllLanes, all.sum, owner),
                         __shfl_sync(kAllLanes, all.squares, owner)};
    const bool matters =
        dealt + lane_index() < total && may_matter(job, series_of(owner), owners, first + offset);
    for (uint32_t left = __ballot_sync(kAllLanes, matters); left != 0; left &= left - 1) {
      const int lane = __ffs(static_cast<int>(left)) - 1;
      fit_together(job, series_of(__shfl_sync(kAllLanes, owner, lane)),
                   first + __shfl_sync(kAllLanes, offset, lane));
    }
  }
}

__global__ void __launch_bounds__(kGaussianThreads, 6)
    gaussian_kernel(const __grid_constant__ GaussianJob job, uint32_t tile_bins) {
  float* tile = dynamic_shared<float>();
  if (job.batch.spectra == job.points) {
    resample<1>(job, tile_bins, tile);
  } else if (job.batch.spectra == 2 * job.points) {
    resample<2>(job, tile_bins, tile);
  } else if (job.batch.spectra == 4 * job.points) {
    resample<4>(job, tile_bins, tile);
  } else {
    resample<8>(job, tile_bins, tile);
  }
  __syncthreads();
  if (threadIdx.x - lane_index() >= tile_bins) return;

  // Lanes beyond a narrow tile only help with steps 2 and 3.
  const Series y{tile + threadIdx.x, tile_stride(tile_bins), blockIdx.x * tile_bins + threadIdx.x};
  Moments all{static_cast<float>(job.points)};
  BaselineGate gate = closed_gate();
  if (threadIdx.x < tile_bins && y.bin > 0) gate = screen_series(job, y, all);
  const bool searched = gate.least != INFINITY;
  if (!__any_sync(kAllLanes, searched)) return;

  const uint32_t reach = 2 * job.half_width;
  float outer_sum = all.sum;
  const uint32_t end = min(job.first_position + reach, job.points);
  for (uint32_t i = window_start(job.first_position, reach + 1); searched && i < end; ++i) {
    outer_sum -= y[i];
  }
  for (uint32_t first = job.first_position; first < job.end_position; first += kWarp) {
    examine(job, y, all, first, searched ? slide_window(job, y, gate, first, outer_sum) : 0);
  }
}

}  // namespace

GaussianJob describe_gaussians(const GaussianPlan& plan, const BestSoFar& best) {
  GaussianJob job{};
  static_cast<GaussianGates&>(job) = make_gaussian_gates(plan, best);
  const double half = plan.series_length / 2.0;
  job.score_offset =
      static_cast<float>(log_gamma(half - 0.5) - log_gamma(half - 1) - plan.threshold_evidence);
  job.best_score = std::nextafter(static_cast<float>(best.gaussian), -INFINITY);
  return job;
}

void screen_gaussians(const GaussianJob& job, cudaStream_t stream) {
  if (job.spectrum_mean == 0 || job.first_position == job.end_position) return;
  const uint32_t run = job.batch.spectra / job.points;
  // Long runs get narrow tiles, or a few blocks would have to add up the whole pair.
  const uint32_t tile_bins = std::min(
      {std::clamp(1024 / run, 8U, kGaussianThreads), job.batch.fft_length, 8192 / job.points});
  launch(gaussian_kernel, {job.batch.fft_length / tile_bins, job.batch.job_count}, kGaussianThreads,
         job.points * tile_stride(tile_bins) * sizeof(float), stream, job, tile_bins);
}

}  // namespace chirpgrid::cuda
