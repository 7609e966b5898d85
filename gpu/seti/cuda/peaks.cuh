// Spikes, autocorrelations and the trace, from values that are still in registers.

#pragma once

#include "gpu/cuda/block_fft.cuh"
#include "gpu/seti/cuda/device.cuh"
#include "gpu/seti/cuda/spectra.h"
#include "gpu/seti/margins.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid::cuda {

using Powers = float[kPointsPerThread];

// Where a thread's powers lie in the pair. They may wrap round within a spectrum.
struct Comb {
  uint32_t first;
  uint32_t stride;
  uint32_t wrap = UINT32_MAX;

  // It is spectrum * fft_length + bin.
  [[nodiscard]] __device__ uint32_t index(uint32_t e) const {
    return (first & ~wrap) | ((first + e * stride) & wrap);
  }
};

// Nominates every bin that may pass the threshold, not only a spectrum's strongest, so that any
// reporting rule can choose among them. Margin: spike_interval. The whole warp comes here.
template <int kCount>
__device__ __forceinline__ void nominate_spikes(const SpectraJob& job, const PairJob& pair,
                                                const float (&powers)[kCount], float scale,
                                                Comb comb, float largest) {
  const uint32_t fft_length = job.batch.fft_length;
  const uint32_t margin_length = job.batch.margin_length;
  float* best = &job.batch.output.state->best_spike;
  const float warp_low = spike_interval(warp_max(largest), margin_length).low;
  const float known_low = read_best(best);
  if (lane_index() == 0 && warp_low > known_low) raise_best(best, warp_low);
  const float gate =
      spike_gate(fminf(job.spike_threshold, fmaxf(known_low, warp_low)), margin_length);

  uint32_t passing = 0;
#pragma unroll
  for (int e = 0; e < kCount; ++e) passing |= powers[e] * scale > gate ? 1U << e : 0;
  for (; passing != 0; passing &= passing - 1) {
    const int chosen = __ffs(static_cast<int>(passing)) - 1;
    float power = 0;  // Indexing by `chosen` would move the powers out of registers.
#pragma unroll
    for (int e = 0; e < kCount; ++e) power = e == chosen ? powers[e] : power;
    const Interval value = spike_interval(power * scale, margin_length);
    const uint32_t bin = comb.index(chosen) % fft_length;
    const uint32_t spectrum = comb.index(chosen) / fft_length;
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
  return job.spikes ? spike_gate(fminf(job.spike_threshold, best), job.batch.margin_length)
                    : INFINITY;
}

// powers[e] * scale is in units of its spectrum's mean, and is 0 for bin 0. The whole warp comes
// here. Returns the thread's part of the trace, in units of kTracePowerCap.
template <int kCount>
__device__ __forceinline__ float screen_powers(const SpectraJob& job, const PairJob& pair,
                                               const float (&powers)[kCount], float scale,
                                               uint32_t signs, float gate, Comb comb) {
  const float capped_scale = scale / kTracePowerCap;
  float largest = 0;
  float trace = 0;
#pragma unroll
  for (int e = 0; e < kCount; ++e) {
    largest = fmaxf(largest, powers[e]);
    const float term = __saturatef(powers[e] * capped_scale);
    trace += (signs >> e & 1) != 0 ? -term : term;
  }
  if (__any_sync(kAllLanes, largest * scale > gate)) {
    nominate_spikes(job, pair, powers, scale, comb, largest * scale);
  }
  return trace;
}

// The whole warp comes here.
__device__ inline void add_to_trace(const SpectraJob& job, const PairJob& pair, float trace) {
  const int warp_trace = warp_sum(__float2int_rn(trace * (kTracePowerCap * kTraceUnit)));
  if (lane_index() != 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(&job.batch.output.trace_sums[pair.trace_slot]),
            static_cast<long long>(warp_trace));
}

// A power over its spectrum's mean in 16 bits: five of a float's exponent, and eleven of its
// mantissa. The offset keeps the exponent from 128 to 159, so the other bits are known.
struct PackedPower {
  static constexpr float kScale = 0x1p14F;
  static constexpr float kOffset = 2;
  static constexpr float kError = 0x1p-12F;  // Relative.

  __device__ static uint16_t pack(float power, float inverse_mean) {
    return static_cast<uint16_t>(__float_as_uint(fmaf(power, inverse_mean * kScale, kOffset)) >>
                                 12);
  }
  // It gives (power / mean + kOffset / kScale) / 8, from the middle of the bits that were cut off.
  __device__ static float unpack_eighth(uint16_t packed) {
    return __uint_as_float(packed * 0x1000U + ((128U - 17) << 23 | 0x800));
  }
};

// One thread's share of a spectrum's lags, as squared amplitudes.
struct LagSummary {
  float total;
  float largest;  // Lag 0 counts in the total, but is not searched.
  uint32_t lag;
  float rounding;  // The most by which storage in 16 bits has moved an amplitude.

  __device__ void merge(const LagSummary& other) {
    total += other.total;
    rounding = fmaxf(rounding, other.rounding);
    if (other.largest > largest) {
      largest = other.largest;
      lag = other.lag;
    }
  }
};

__device__ inline LagSummary merge_warp(LagSummary own) {
  const float largest = warp_max(own.largest);
  const int holder = __ffs(__ballot_sync(kAllLanes, own.largest == largest)) - 1;
  return {warp_sum(own.total), largest, __shfl_sync(kAllLanes, own.lag, holder),
          warp_max(own.rounding)};
}

// The block holds all lags of the spectrum blockIdx.x of the job blockIdx.y, and nominates the
// strongest. Storage has moved the root of the total by at most `total_error` of itself.
// Margin: those roundings, and autocorrelation_interval.
__device__ inline void nominate_autocorrelation(const SpectraJob& job, LagSummary own,
                                                float total_error) {
  __shared__ LagSummary of_warp[kWarp];
  own = merge_warp(own);
  if (lane_index() == 0) of_warp[threadIdx.x / kWarp] = own;
  __syncthreads();
  if (threadIdx.x >= kWarp) return;
  const LagSummary all =
      merge_warp(threadIdx.x < blockDim.x / kWarp ? of_warp[threadIdx.x] : LagSummary{});
  if (threadIdx.x != 0 || job.inverse_means[blockIdx.x] == 0) return;

  const uint32_t fft_length = job.batch.fft_length;
  const float amplitude = sqrtf(all.largest);
  const Interval unrounded =
      squared_interval(amplitude, all.rounding + total_error * (amplitude + all.rounding));
  const float scale = fft_length / all.total;
  const Interval value{
      autocorrelation_interval(unrounded.low * scale, job.batch.margin_length).low,
      autocorrelation_interval(unrounded.high * scale, job.batch.margin_length).high};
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
