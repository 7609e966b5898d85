// Spikes, autocorrelations and the trace, from values that are still in registers.

#pragma once

#include "gpu/cuda/block_fft.cuh"
#include "gpu/seti/cuda/device.cuh"
#include "gpu/seti/cuda/spectra.h"
#include "gpu/seti/margins.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid::cuda {

using Powers = float[kPointsPerThread];

// Where a thread's powers lie in the pair: at spectrum * fft_length + bin = first + e * stride.
struct Comb {
  uint32_t first;
  uint32_t stride;
};

// Nominates every bin that may pass the threshold, not only a spectrum's strongest, so that any
// reporting rule can choose among them. Margin: spike_interval. The whole warp comes here.
__device__ __forceinline__ void nominate_spikes(const SpectraJob& job, const PairJob& pair,
                                                const Powers& powers, float scale, Comb comb,
                                                float largest) {
  const uint32_t fft_length = job.batch.fft_length;
  float* best = &job.batch.output.state->best_spike;
  const float warp_low = spike_interval(warp_max(largest), fft_length).low;
  const float known_low = read_best(best);
  if (lane_index() == 0 && warp_low > known_low) raise_best(best, warp_low);
  const float gate = spike_gate(fminf(job.spike_threshold, fmaxf(known_low, warp_low)), fft_length);

  uint32_t passing = 0;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) passing |= powers[e] * scale > gate ? 1U << e : 0;
  for (; passing != 0; passing &= passing - 1) {
    const int chosen = __ffs(static_cast<int>(passing)) - 1;
    float power = 0;  // Indexing by `chosen` would move the powers out of registers.
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e) power = e == chosen ? powers[e] : power;
    const Interval value = spike_interval(power * scale, fft_length);
    const uint32_t index = comb.first + chosen * comb.stride;
    const uint32_t bin = index % fft_length;
    const uint32_t spectrum = index / fft_length;
    float* floor = cell_floor(job.batch.output, Nomination::kSpike,
                              spot_of_spectra(pair.chirp, fft_length, bin, spectrum, 1));
    if (!contends_for_cell(floor, value, job.spike_threshold)) continue;
    nominate(job.batch.output, {Nomination::kSpike,
                                value.high >= job.spike_threshold,
                                pair.pair,
                                bin,
                                spectrum,
                                {},
                                value.low,
                                value.high});
  }
}

// What a spike must exceed to be worth a look. Ask before the transform, which hides the wait.
__device__ inline float current_spike_gate(const SpectraJob& job) {
  const float best = read_best(&job.batch.output.state->best_spike);
  return job.spikes ? spike_gate(fminf(job.spike_threshold, best), job.batch.fft_length) : INFINITY;
}

// powers[e] * scale is in units of its spectrum's mean, and is 0 for bin 0. The whole warp comes
// here.
__device__ __forceinline__ void screen_powers(const SpectraJob& job, uint32_t job_index,
                                              const Powers& powers, float scale, uint32_t signs,
                                              float gate, Comb comb) {
  const PairJob& pair = job.batch.jobs[job_index];
  const float capped_scale = scale / kTracePowerCap;
  float largest = 0;
  float sum = 0;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    largest = fmaxf(largest, powers[e]);
    const float term = __saturatef(powers[e] * capped_scale);
    sum += (signs >> e & 1) != 0 ? -term : term;
  }
  const RangeOutput& output = job.batch.output;
  const int warp_trace = warp_sum(__float2int_rn(sum * (kTracePowerCap * kTraceUnit)));
  if (lane_index() == 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&output.trace_sums[pair.trace_slot]),
              static_cast<long long>(warp_trace));
  }
  if (__any_sync(kAllLanes, largest * scale > gate)) {
    nominate_spikes(job, pair, powers, scale, comb, largest * scale);
  }
}

// What a thread of a fused kernel needs to screen the bins first_bin + e * kLength / 32.
template <uint32_t kLength>
class SpectrumScreen {
 public:
  __device__ SpectrumScreen(const SpectraJob& job, uint32_t spectrum, uint32_t first_bin)
      : job_(job),
        comb_{spectrum * kLength + first_bin, kStride},
        scale_(job.inverse_means[spectrum]),
        signs_(job.trace_signs[spectrum * kStride + first_bin]),
        gate_(current_spike_gate(job)) {}

  [[nodiscard]] __device__ float scale() const { return scale_; }

  __device__ __forceinline__ void screen(uint32_t job_index, Powers& powers) const {
    if (job_.powers != nullptr) {
      float* out = job_.powers + job_index * job_.batch.samples() + comb_.first;
#pragma unroll
      for (int e = 0; e < kPointsPerThread; ++e) out[e * kStride] = powers[e];
    }
    if (comb_.first % kLength == 0) powers[0] = 0;
    screen_powers(job_, job_index, powers, scale_, signs_, gate_, comb_);
  }

 private:
  static constexpr uint32_t kStride = kLength / kPointsPerThread;

  const SpectraJob& job_;
  Comb comb_;
  float scale_;
  uint32_t signs_;
  float gate_;
};

// One thread's share of a spectrum's lags.
struct LagSummary {
  float total;
  float largest;
  uint32_t lag;

  // Lag 0 counts in the total, but is not searched.
  __device__ void add(uint32_t at_lag, float amplitude) {
    const float power = amplitude * amplitude;
    merge({power, at_lag != 0 ? power : 0, at_lag});
  }
  __device__ void merge(const LagSummary& other) {
    total += other.total;
    if (other.largest > largest) {
      largest = other.largest;
      lag = other.lag;
    }
  }
};

__device__ inline LagSummary merge_warp(LagSummary own) {
  const float largest = warp_max(own.largest);
  const int holder = __ffs(__ballot_sync(kAllLanes, own.largest == largest)) - 1;
  return {warp_sum(own.total), largest, __shfl_sync(kAllLanes, own.lag, holder)};
}

// The block holds all lags of the spectrum blockIdx.x of the job blockIdx.y, and nominates the
// strongest. Margin: autocorrelation_interval.
__device__ inline void nominate_autocorrelation(const SpectraJob& job, LagSummary own) {
  __shared__ LagSummary of_warp[kWarp];
  own = merge_warp(own);
  if (lane_index() == 0) of_warp[threadIdx.x / kWarp] = own;
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  const LagSummary all =
      merge_warp(threadIdx.x < blockDim.x / kWarp ? of_warp[threadIdx.x] : LagSummary{});
  if (threadIdx.x != 0 || all.total == 0) return;

  const uint32_t fft_length = job.batch.fft_length;
  const Interval value = autocorrelation_interval(all.largest / all.total * fft_length, fft_length);
  float* best = &job.batch.output.state->best_autocorrelation;
  if (value.high < fminf(job.autocorrelation_threshold, read_best(best))) return;
  float* floor = cell_floor(job.batch.output, Nomination::kAutocorrelation,
                            spot_of_spectra(0, fft_length, 0, blockIdx.x, 1));
  if (!contends_for_cell(floor, value, job.autocorrelation_threshold)) return;
  raise_best(best, value.low);
  nominate(job.batch.output, {Nomination::kAutocorrelation,
                              value.high >= job.autocorrelation_threshold,
                              job.batch.jobs[blockIdx.y].pair,
                              max(all.lag, 1U),
                              blockIdx.x,
                              {},
                              value.low,
                              value.high});
}

}  // namespace chirpgrid::cuda
