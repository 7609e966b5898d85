// A filterbank's plane: each value is a weighted sum of the groups of bins round its point.
// Traffic: 4 B written for each value, and a byte read for each bin, both coalesced.
// Launch:  256 threads, one value each; the grid is (blocks of values, rows). A block first adds up
//          its groups, in shared memory.

#include "gpu/cuda/kernel.cuh"
#include "gpu/tones/cuda/kernels.h"

namespace chirpgrid::cuda {
namespace {

constexpr int kThreads = 256;

__global__ void __launch_bounds__(kThreads) power_plane_kernel(const PowerPlaneJob job) {
  float* groups = dynamic_shared<float>();
  const int row = blockIdx.y;
  const int first = blockIdx.x * kThreads;
  const int first_group = (job.plane.shear.origin(row) + first) / job.points_a_group - job.reach;
  const uint8_t* bins = job.samples + size_t{1} * row * job.bins;
  for (int i = threadIdx.x; i < kThreads / job.points_a_group + 2 * job.reach; i += kThreads) {
    const int64_t low = int64_t{first_group + i} * job.group_bins;
    const int end = static_cast<int>(max(min(low + job.group_bins, int64_t{job.bins}), int64_t{0}));
    int sum = 0;
    for (int64_t bin = max(low, int64_t{0}); bin < end; ++bin) sum += bins[bin] - tones::kPowerMean;
    groups[i] = static_cast<float>(sum);
  }
  __syncthreads();
  if (first + static_cast<int>(threadIdx.x) >= job.width) return;
  const int taps = 2 * job.reach + 1;
  const float* weights = job.weights + threadIdx.x % job.points_a_group * taps;
  const float* own = groups + threadIdx.x / job.points_a_group;
  float value = 0;
  for (int tap = 0; tap < taps; ++tap) value = fmaf(__ldg(weights + tap), own[tap], value);
  static_cast<float*>(job.plane.values)[size_t{1} * row * job.plane.stride + first + threadIdx.x] =
      value;
}

}  // namespace

void make_power_plane(const PowerPlaneJob& job, cudaStream_t stream) {
  launch(power_plane_kernel, dim3(divide_up(job.width, kThreads), job.plane.shear.rows), kThreads,
         (kThreads + 2 * job.reach) * sizeof(float), stream, job);
}

}  // namespace chirpgrid::cuda
