// The kernels around cuFFT. They serve the lengths that have few pairs or no fused kernel, and are
// what the fused kernels are tested against.
// Traffic: 8 B a sample written, read and written by cuFFT, and read again; 4 B of powers written.
// Launch:  128 threads with 32 samples each; grid (blocks of a pair, jobs).

#include <algorithm>

#include "gpu/seti/cuda/peaks.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kPlainThreads = 128;

dim3 plain_grid(const SpectraJob& job) {
  return {job.batch.samples() / (kPlainThreads * kPointsPerThread), job.batch.job_count};
}

__device__ Comb plain_comb() {
  return {blockIdx.x * kPlainThreads * kPointsPerThread + threadIdx.x, kPlainThreads};
}

__global__ void dechirp_kernel(const __grid_constant__ SpectraJob job, float2* out) {
  const Comb comb = plain_comb();
  Points points;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = job.samples[comb.first + e * comb.stride];
  dechirp(points, job.batch.jobs[blockIdx.y].chirp, comb.first, comb.stride);
  out += blockIdx.y * job.batch.samples() + comb.first;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * comb.stride] = points[e];
}

__global__ void power_kernel(const __grid_constant__ SpectraJob job,
                             const float2* __restrict__ amplitudes) {
  const Comb comb = plain_comb();
  const uint32_t job_start = blockIdx.y * job.batch.samples();
  const int bin_bits = __ffs(static_cast<int>(job.batch.fft_length)) - 1;
  Powers powers;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    powers[e] = power_of(amplitudes[job_start + comb.first + e * comb.stride]);
  }
  uint32_t signs = 0;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    const uint32_t index = comb.first + e * comb.stride;
    if (job.powers != nullptr) job.powers[job_start + index] = powers[e];
    const bool is_bin_0 = (index & (job.batch.fft_length - 1)) == 0;
    powers[e] *= is_bin_0 ? 0 : __ldg(&job.inverse_means[index >> bin_bits]);
    signs |= trace_term_is_negative(index) ? 1U << e : 0;
  }
  screen_powers(job, blockIdx.y, powers, 1, signs, current_spike_gate(job), comb);
}

// v = P[0], P[2], P[4], ..., P[5], P[3], P[1], whose Fourier transform gives the cosine transform.
__global__ void reorder_kernel(const __grid_constant__ SpectraJob job, float2* out) {
  const Comb comb = plain_comb();
  const uint32_t job_start = blockIdx.y * job.batch.samples();
  const uint32_t bins = job.batch.fft_length;
  for (uint32_t e = 0; e < kPointsPerThread; ++e) {
    const uint32_t index = comb.first + e * comb.stride;
    const uint32_t bin = index % bins;
    const uint32_t place = bin % 2 == 0 ? bin / 2 : bins - 1 - bin / 2;
    out[job_start + index - bin + place] = {
        job.powers[job_start + index] * job.inverse_means[index / bins], 0};
  }
}

// Launch: one block a spectrum; grid (spectra, jobs).
__global__ void lags_kernel(const __grid_constant__ SpectraJob job, const float2* transformed) {
  const uint32_t bins = job.batch.fft_length;
  transformed += blockIdx.y * job.batch.samples() + blockIdx.x * bins;
  LagSummary summary{};
  // Lag 0 goes in last, or the others would be rounded away against it.
  for (int lag = bins / 2 - 1 - threadIdx.x; lag >= 0; lag -= blockDim.x) {
    summary.add(lag, times(transformed[lag], phasor(kPi * lag / (2 * bins))).x);
  }
  nominate_autocorrelation(job, summary);
}

}  // namespace

void dechirp_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream) {
  launch(dechirp_kernel, plain_grid(job), kPlainThreads, 0, stream, job, points);
}

void screen_cufft_spectra(const SpectraJob& job, const float2* points, cudaStream_t stream) {
  launch(power_kernel, plain_grid(job), kPlainThreads, 0, stream, job, points);
}

void reorder_powers_for_cufft(const SpectraJob& job, float2* points, cudaStream_t stream) {
  launch(reorder_kernel, plain_grid(job), kPlainThreads, 0, stream, job, points);
}

void screen_cufft_autocorrelation(const SpectraJob& job, const float2* points,
                                  cudaStream_t stream) {
  const uint32_t threads = std::clamp(job.batch.fft_length / 16, kWarp, 1024U);
  launch(lags_kernel, {job.batch.spectra, job.batch.job_count}, threads, 0, stream, job, points);
}

}  // namespace chirpgrid::cuda
