// The plain kernels, for any length. Those around cuFFT serve the lengths that have no fused
// kernel, and are what the fused kernels are tested against. The shortest lengths have few pairs,
// and take a textbook transform in shared memory, which spares a usual unit the time to start
// cuFFT. Traffic: 8 B a sample written, read and written by cuFFT, and read again; 4 B of powers
// written. Launch:  128 threads with 32 samples each; grid (blocks of a pair, jobs).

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

__device__ __forceinline__ void dechirp_into(const SpectraJob& job, float2* block_out) {
  const Comb comb = plain_comb();
  Points points;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = job.samples[comb.index(e)];
  dechirp(points, job.batch.jobs[blockIdx.y].chirp, comb.first, comb.stride);
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) block_out[threadIdx.x + e * comb.stride] = points[e];
}

// The thread's amplitudes are kPlainThreads apart.
__device__ __forceinline__ void screen_amplitudes(const SpectraJob& job, const float2* amplitudes) {
  const Comb comb = plain_comb();
  const int bin_bits = __ffs(static_cast<int>(job.batch.fft_length)) - 1;
  Powers powers;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) powers[e] = power_of(amplitudes[e * comb.stride]);
  uint32_t signs = 0;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    const uint32_t index = comb.index(e);
    if (job.powers != nullptr) job.powers[blockIdx.y * job.batch.samples() + index] = powers[e];
    const bool is_bin_0 = (index & (job.batch.fft_length - 1)) == 0;
    powers[e] *= is_bin_0 ? 0 : __ldg(&job.inverse_means[index >> bin_bits]);
    signs |= trace_term_is_negative(index) ? 1U << e : 0;
  }
  const PairJob& pair = job.batch.jobs[blockIdx.y];
  add_to_trace(job, pair,
               screen_powers(job, pair, powers, 1, signs, current_spike_gate(job), comb));
}

// Decimation in frequency, which leaves each spectrum in the order of reversed bits.
__global__ void tiny_spectra_kernel(const __grid_constant__ SpectraJob job) {
  static_assert(kLongestTinyLength <= kPlainThreads);
  __shared__ float2 points[kPlainThreads * kPointsPerThread];
  const uint32_t length = job.batch.fft_length;
  dechirp_into(job, points);
  for (uint32_t half = length / 2; half > 0; half /= 2) {
    const uint32_t step = threadIdx.x & (half - 1);
    const float2 w = phasor(kPi * step / half);
    __syncthreads();
#pragma unroll 4
    for (uint32_t e = 0; e < kPointsPerThread; e += 2) {
      float2* first = points + e * kPlainThreads + 2 * threadIdx.x - step;
      const float2 a = first[0];
      const float2 b = first[half];
      first[0] = {a.x + b.x, a.y + b.y};
      first[half] = times({a.x - b.x, a.y - b.y}, w);
    }
  }
  __syncthreads();
  const uint32_t bin = threadIdx.x & (length - 1);
  screen_amplitudes(job, points + threadIdx.x - bin + (__brev(bin) >> (__clz(length) + 1)));
}

__global__ void dechirp_kernel(const __grid_constant__ SpectraJob job, float2* out) {
  dechirp_into(job, out + blockIdx.y * job.batch.samples() + plain_comb().first - threadIdx.x);
}

__global__ void power_kernel(const __grid_constant__ SpectraJob job,
                             const float2* __restrict__ amplitudes) {
  screen_amplitudes(job, amplitudes + blockIdx.y * job.batch.samples() + plain_comb().first);
}

// v = P[0], P[2], P[4], ..., P[5], P[3], P[1], whose Fourier transform gives the cosine transform.
__global__ void reorder_kernel(const __grid_constant__ SpectraJob job, float2* out) {
  const Comb comb = plain_comb();
  const uint32_t job_start = blockIdx.y * job.batch.samples();
  const uint32_t bins = job.batch.fft_length;
  for (uint32_t e = 0; e < kPointsPerThread; ++e) {
    const uint32_t index = comb.index(e);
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
    const float amplitude = times(transformed[lag], phasor(kPi * lag / (2 * bins))).x;
    const float power = amplitude * amplitude;
    summary.merge({power, lag != 0 ? power : 0, static_cast<uint32_t>(lag), 0});
  }
  nominate_autocorrelation(job, summary, 0);
}

}  // namespace

void run_tiny_spectra(const SpectraJob& job, cudaStream_t stream) {
  launch(tiny_spectra_kernel, plain_grid(job), kPlainThreads, 0, stream, job);
}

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
