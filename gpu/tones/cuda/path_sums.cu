// Path sums: sum[drift][point] = the sum over rows of plane[row][point + place(drift, row)].
// Traffic: 4 B read for each addition, nearly all from the first cache, since a cell's drifts pass
//          through almost the same points. Only nominations and the trace are written.
// Launch:  256 threads, each with 2 points of 16 drifts, so that a warp holds two whole cells. The
//          grid is (blocks of points, cells of drift, fans), with 4 KiB of shared memory.

#include "gpu/cuda/kernel.cuh"
#include "gpu/tones/cuda/kernels.h"

namespace chirpgrid::cuda {
namespace {

using tones::kCellDrifts;

constexpr int kCellsAWarp = 2;
constexpr int kThreads = kSumBlockPoints / kCellsAWarp;
constexpr int kRowsAtOnce = 64;
static_assert(tones::kCellPoints == kWarp);

// Of equal sums it takes the lowest drift and then the lowest point, as the CPU does.
__device__ float nominate_cell(const PathSumJob& job, const float (&sums)[kCellDrifts], int drifts,
                               int point) {
  float best = 0;
  int best_drift = 0;
#pragma unroll
  for (int drift = 0; drift < kCellDrifts; ++drift) {
    if (drift < drifts && point < job.points && sums[drift] > best) {
      best = sums[drift];
      best_drift = drift;
    }
  }
  const float highest = warp_max(best);
  if (highest < job.least_nominated) return highest;
  const float order = best == highest ? -1.0F * (best_drift * kWarp + lane_index()) : -1e9F;
  if (warp_max(order) == order) {
    const uint32_t place = atomicAdd(job.count, 1);
    if (place < job.room) {
      job.nominations[place] = {job.first_fan + blockIdx.z, blockIdx.y * kCellDrifts + best_drift,
                                static_cast<uint32_t>(point), best};
    }
  }
  return highest;
}

__global__ void __launch_bounds__(kThreads) sum_paths_kernel(const PathSumJob job) {
  __shared__ __align__(16) int places[kRowsAtOnce][kCellDrifts];
  const tones::Fan fan = job.all_fans[job.first_fan + blockIdx.z];
  const int first_drift = blockIdx.y * kCellDrifts;
  const int drifts = min(fan.drifts - first_drift, kCellDrifts);
  if (drifts <= 0) return;
  const int rows = job.planes.shear.rows;
  const int point =
      blockIdx.x * kSumBlockPoints + threadIdx.x / kWarp * kCellsAWarp * kWarp + lane_index();
  const float* plane = job.planes.values +
                       (job.share_a_plane ? 0 : size_t{blockIdx.z} * rows * job.planes.stride) +
                       point;

  float sums[kCellsAWarp][kCellDrifts] = {};
  for (int first_row = 0; first_row < rows; first_row += kRowsAtOnce) {
    const int count = min(rows - first_row, kRowsAtOnce);
    __syncthreads();
    for (int i = threadIdx.x; i < count * kCellDrifts; i += kThreads) {
      const int row = first_row + i / kCellDrifts;
      const int drift = first_drift + min(i % kCellDrifts, drifts - 1);
      places[i / kCellDrifts][i % kCellDrifts] =
          row * job.planes.stride + job.planes.shear.place(fan.sweep(drift), row);
    }
    __syncthreads();
    for (int row = 0; row < count; ++row) {
#pragma unroll
      for (int drift = 0; drift < kCellDrifts; ++drift) {
        const float* values = plane + places[row][drift];
#pragma unroll
        for (int cell = 0; cell < kCellsAWarp; ++cell)
          sums[cell][drift] += __ldg(values + cell * kWarp);
      }
    }
  }

  float highest = 0;
#pragma unroll
  for (int cell = 0; cell < kCellsAWarp; ++cell)
    highest = fmaxf(highest, nominate_cell(job, sums[cell], drifts, point + cell * kWarp));
  // Floats that are not negative sort as their bits do. Most warps have nothing higher to write.
  float* trace = job.trace + blockIdx.x * kSumBlockPoints / job.stripe_points;
  if (lane_index() == 0 && highest > __ldcg(trace))
    atomicMax(reinterpret_cast<int*>(trace), __float_as_int(highest));
}

}  // namespace

void sum_paths(const PathSumJob& job, cudaStream_t stream) {
  const dim3 blocks(divide_up(job.points, kSumBlockPoints), divide_up(job.most_drifts, kCellDrifts),
                    job.fans);
  launch(sum_paths_kernel, blocks, kThreads, 0, stream, job);
}

}  // namespace chirpgrid::cuda
