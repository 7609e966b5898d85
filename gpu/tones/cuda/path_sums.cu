// Path sums: sum[drift][point] = the sum over rows of plane[row][point + place(drift, row)].
// Traffic: each value of a plane is read once for each cell of drifts, into shared memory, and from
//          there 4 B for each addition. Only nominations and the trace are written.
// Launch:  128 threads, each with 4 points of 16 drifts, so that a warp holds four whole cells. The
//          grid is (blocks of points, cells of drift, fans), with 18 KiB of shared memory.

#include "gpu/cuda/kernel.cuh"
#include "gpu/tones/cuda/kernels.h"
#include "gpu/tones/cuda/short_powers.cuh"

namespace chirpgrid::cuda {

__device__ inline float2 widened(float2 pair) { return pair; }

namespace {

using tones::kCellDrifts;

constexpr int kCellsAWarp = 4;
constexpr int kThreads = kSumBlockPoints / kCellsAWarp;
constexpr int kRowsAtOnce = kThreads / kCellDrifts;
constexpr int kRowPairs = kSumBlockValues / 2;
static_assert(tones::kCellPoints == kWarp);

// Of equal sums it takes the lowest drift and then the lowest point, as the CPU does.
__device__ void nominate_cell(const PathSumJob& job, const float (&sums)[kCellDrifts], int drifts,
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
  if (highest < job.least_nominated) return;
  const float order = best == highest ? -1.0F * (best_drift * kWarp + lane_index()) : -1e9F;
  if (warp_max(order) == order) {
    const uint32_t place = atomicAdd(job.count, 1);
    if (place < job.room) {
      job.nominations[place] = {job.first_fan + blockIdx.z, blockIdx.y * kCellDrifts + best_drift,
                                static_cast<uint32_t>(point), best};
    }
  }
}

// What a cell of drifts needs of some rows.
struct StagedRows {
  float2 pairs[kRowsAtOnce][kRowPairs];
  int places[kRowsAtOnce][kCellDrifts];  // In bytes, from the start of `pairs`.
  int first_pairs[kRowsAtOnce];          // In the plane.
};

// Each thread finds where one path lies in one row.
__device__ void find_places(const PathSumJob& job, const tones::Fan& fan, int drifts, int first_row,
                            StagedRows& staged) {
  const int own = threadIdx.x / kCellDrifts;
  const int drift = threadIdx.x % kCellDrifts;
  const int row = min(first_row + own, job.planes.shear.rows - 1);
  const int place =
      job.planes.shear.place(fan.sweep(blockIdx.y * kCellDrifts + min(drift, drifts - 1)), row);
  const int first = min(__shfl_sync(kAllLanes, place, 0, kCellDrifts),
                        __shfl_sync(kAllLanes, place, kCellDrifts - 1, kCellDrifts)) &
                    ~1;
  staged.places[own][drift] = (own * kSumBlockValues + place - first) * sizeof(float);
  if (drift == 0) staged.first_pairs[own] = (row * job.planes.stride + first) / 2;
}

template <class Pair>
__device__ void stage_rows(const Pair* plane, StagedRows& staged) {
  constexpr int kWhole = kRowPairs / kThreads;
  constexpr int kLeft = kRowPairs % kThreads;
  static_assert(kLeft * kRowsAtOnce == kThreads);
  Pair pairs[kRowsAtOnce][kWhole];
#pragma unroll
  for (int row = 0; row < kRowsAtOnce; ++row) {
#pragma unroll
    for (int i = 0; i < kWhole; ++i)
      pairs[row][i] = __ldg(plane + staged.first_pairs[row] + threadIdx.x + i * kThreads);
  }
  const int own = threadIdx.x / kLeft;
  const int last = kWhole * kThreads + threadIdx.x % kLeft;
  staged.pairs[own][last] = widened(__ldg(plane + staged.first_pairs[own] + last));
#pragma unroll
  for (int row = 0; row < kRowsAtOnce; ++row) {
#pragma unroll
    for (int i = 0; i < kWhole; ++i)
      staged.pairs[row][threadIdx.x + i * kThreads] = widened(pairs[row][i]);
  }
}

__device__ void add_row(const StagedRows& staged, int row, int point,
                        float (&sums)[kCellsAWarp][kCellDrifts]) {
  const char* start = reinterpret_cast<const char*>(staged.pairs) + point * sizeof(float);
#pragma unroll
  for (int drift = 0; drift < kCellDrifts; ++drift) {
    const auto* values = reinterpret_cast<const float*>(start + staged.places[row][drift]);
#pragma unroll
    for (int cell = 0; cell < kCellsAWarp; ++cell) sums[cell][drift] += values[cell * kWarp];
  }
}

template <class Pair>
__global__ void __launch_bounds__(kThreads, 4) sum_paths_kernel(const PathSumJob job) {
  __shared__ __align__(16) StagedRows staged;
  const tones::Fan fan = job.all_fans[job.first_fan + blockIdx.z];
  const int drifts = min(fan.drifts - static_cast<int>(blockIdx.y) * kCellDrifts, kCellDrifts);
  if (drifts <= 0) return;
  const int rows = job.planes.shear.rows;
  const int first_point = blockIdx.x * kSumBlockPoints;
  const int own_point = threadIdx.x / kWarp * kCellsAWarp * kWarp + lane_index();
  const size_t plane_start = job.of_voltages ? size_t{blockIdx.z} * rows * job.planes.stride : 0;
  const Pair* plane = static_cast<const Pair*>(job.planes.values) + (plane_start + first_point) / 2;
  float* trace = job.trace + first_point / job.stripe_points;
  const float traced = __ldcg(trace);

  float sums[kCellsAWarp][kCellDrifts] = {};
  for (int first_row = 0; first_row < rows; first_row += kRowsAtOnce) {
    __syncthreads();
    find_places(job, fan, drifts, first_row, staged);
    __syncthreads();
    stage_rows(plane, staged);
    __syncthreads();
    for (int row = 0; row < min(rows - first_row, kRowsAtOnce); ++row)
      add_row(staged, row, own_point, sums);
  }

  // Drifts past the fan's last repeat that one, and so change no maximum.
  float highest = 0;
#pragma unroll
  for (int cell = 0; cell < kCellsAWarp; ++cell) {
    float best = 0;
#pragma unroll
    for (const float sum : sums[cell]) best = fmaxf(best, sum);
    if (first_point + own_point + cell * kWarp < job.points) highest = fmaxf(highest, best);
  }
  if (!__any_sync(kAllLanes, highest > traced || highest >= job.least_nominated)) return;
  highest = warp_max(highest);
  // Floats that are not negative sort as their bits do.
  if (lane_index() == 0) atomicMax(reinterpret_cast<int*>(trace), __float_as_int(highest));
  if (highest < job.least_nominated) return;
#pragma unroll
  for (int cell = 0; cell < kCellsAWarp; ++cell)
    nominate_cell(job, sums[cell], drifts, first_point + own_point + cell * kWarp);
}

}  // namespace

void sum_paths(const PathSumJob& job, cudaStream_t stream) {
  const dim3 blocks(divide_up(job.points, kSumBlockPoints), divide_up(job.most_drifts, kCellDrifts),
                    job.fans);
  launch(job.of_voltages ? sum_paths_kernel<PowerPair> : sum_paths_kernel<float2>, blocks, kThreads,
         0, stream, job);
}

}  // namespace chirpgrid::cuda
