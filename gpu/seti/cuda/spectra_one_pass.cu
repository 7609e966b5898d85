// De-chirp, transform, power, spikes and trace in one kernel, for lengths of 256 to 8192.
// Traffic: 8 B a sample read from L2, where the samples stay; 4 B written for later searches.
// Launch:  a block holds 4096 samples or one spectrum, 32 a thread; grid (blocks, jobs).
//          33 KiB of shared memory.

#include "gpu/seti/cuda/peaks.cuh"

namespace chirpgrid::cuda {
namespace {

template <int kLength>
struct OnePass {
  using Fft =
      BlockFft<kLength, 0,
               (kLength <= 1024 ? Exchange::kInWarp
                                : (kLength <= 4096 ? Exchange::kBlock : Exchange::kBlockHalves))>;
  static constexpr int kSpectra = kLength < 4096 ? 4096 / kLength : 1;
  static constexpr int kThreads = kSpectra * Fft::kThreads;
  static constexpr size_t kSharedBytes = kSpectra * Fft::kColumnBytes;
};

template <int kLength>
__global__ void __launch_bounds__(OnePass<kLength>::kThreads, 512 / OnePass<kLength>::kThreads)
    one_pass_kernel(const __grid_constant__ SpectraJob job) {
  using Fft = typename OnePass<kLength>::Fft;
  const Seat seat{threadIdx.x / Fft::kThreads, threadIdx.x % Fft::kThreads};
  const uint32_t spectrum = blockIdx.x * OnePass<kLength>::kSpectra + seat.column;
  const uint32_t first = spectrum * kLength + seat.thread;

  Points points;
  const float2* samples = job.samples + first;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = samples[e * Fft::kThreads];
  const PairJob& pair = job.batch.jobs[blockIdx.y];
  const float scale = job.inverse_means[spectrum];
  const uint32_t signs = job.trace_signs[spectrum * Fft::kThreads + seat.thread];
  const float gate = current_spike_gate(job);
  dechirp(points, pair.chirp, first, Fft::kThreads);
  Fft::template transform<false>(points, seat, seat);

  Powers powers;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) powers[e] = power_of(points[e]);
  if (job.powers != nullptr) {
    float* out = job.powers + blockIdx.y * job.batch.samples() + first;
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e) out[e * Fft::kThreads] = powers[e];
  }
  if (seat.thread == 0) powers[0] = 0;
  add_to_trace(job, pair,
               screen_powers(job, pair, powers, scale, signs, gate, {first, Fft::kThreads}));
}

template <int kLength>
void launch_one_pass(const SpectraJob& job, cudaStream_t stream) {
  using Shape = OnePass<kLength>;
  if (job.batch.fft_length == kLength) {
    launch(one_pass_kernel<kLength>, {job.batch.spectra / Shape::kSpectra, job.batch.job_count},
           Shape::kThreads, Shape::kSharedBytes, stream, job);
  } else if constexpr (kLength < kLongestOnePassLength) {
    launch_one_pass<2 * kLength>(job, stream);
  }
}

__global__ void trace_signs_kernel(uint32_t* signs, uint32_t run_length) {
  const uint32_t word = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t stride = run_length / kPointsPerThread;
  const uint32_t first = word / stride * run_length + word % stride;
  uint32_t bits = 0;
  for (uint32_t e = 0; e < kPointsPerThread; ++e) {
    bits |= trace_term_is_negative(first + e * stride) ? 1U << e : 0;
  }
  signs[word] = bits;
}

}  // namespace

void make_trace_signs(uint32_t* signs, uint32_t run_length, uint32_t samples, cudaStream_t stream) {
  constexpr uint32_t kThreads = 128;
  launch(trace_signs_kernel, samples / kPointsPerThread / kThreads, kThreads, 0, stream, signs,
         run_length);
}

void run_one_pass(const SpectraJob& job, cudaStream_t stream) {
  launch_one_pass<2 * kLongestTinyLength>(job, stream);
}

}  // namespace chirpgrid::cuda
