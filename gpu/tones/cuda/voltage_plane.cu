// The planes of voltages. Whole spectra are de-chirped at a trial's rate, between two of cuFFT's
// transforms, and cut into tiles. Each of the trial's planes then takes two transforms of each
// tile. Traffic: for a plane, 8 B read for each bin, mostly from the second cache, and 8 B written.
// Launch:  a warp for each transform of 1,024 points, with 8 KiB of shared memory.

#include "gpu/cuda/block_fft.cuh"
#include "gpu/tones/cuda/kernels.h"

namespace chirpgrid::cuda {
namespace {

using tones::kTileBins;
using tones::kTileGuardBins;
using tones::kTileStepBins;
using TileFft = BlockFft<kTileBins, 0, Exchange::kInWarp>;

constexpr int kThreads = 256;
constexpr int kTileWarps = 4;

__device__ float2 conjugate(float2 a) { return {a.x, -a.y}; }

__global__ void unpack_kernel(const CoarseJob job, const char2* samples, int bins, int all_spectra,
                              float scale) {
  const int index = blockIdx.x * kThreads + threadIdx.x;
  const int bin = index - job.pad_bins;
  const int spectrum = job.first_spectrum + blockIdx.y;
  const bool inside = bin >= 0 && bin < bins && spectrum < all_spectra;
  const char2 parts = inside ? samples[size_t{1} * spectrum * bins + bin] : char2{};
  job.work[size_t{blockIdx.y} * job.length + index] = {scale * parts.x, scale * parts.y};
}

// The phase is chirp * (time - 1/2)^2 / 2 turns. The length is a power of two, so in fixed point
// that is exact.
__global__ void dechirp_kernel(const CoarseJob job, int chirp_bins) {
  const int index = blockIdx.x * kThreads + threadIdx.x;
  const int64_t from_middle = index - job.length / 2;
  const int length_bits = __ffs(job.length) - 1;
  const uint64_t turns =
      static_cast<uint64_t>(from_middle * from_middle) * static_cast<uint64_t>(int64_t{chirp_bins})
      << (63 - 2 * length_bits);
  const float radians = static_cast<float>(static_cast<int32_t>(turns >> 32)) * (kPi * 0x1p-31F);
  float2& value = job.work[size_t{blockIdx.y} * job.length + index];
  value = times(conjugate(value), phasor(radians));
}

__global__ void __launch_bounds__(kTileWarps* kWarp)
    cut_tiles_kernel(const CoarseJob job, const TileView tiles, const tones::Shear shear) {
  const Seat seat{threadIdx.x / kWarp, lane_index()};
  const int tile = blockIdx.x * kTileWarps + seat.column;
  if (tile >= tiles.tiles_a_row) return;
  const int spectrum = job.first_spectrum + blockIdx.y;
  const int first = shear.origin(spectrum / tiles.polarisations) / 2 + tile * kTileStepBins -
                    kTileGuardBins + job.pad_bins + seat.thread;
  const float2* bins = job.work + size_t{blockIdx.y} * job.length;
  Points points;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    const int index = first + e * kWarp;
    points[e] = index >= 0 && index < job.length ? conjugate(bins[index]) : float2{};
  }
  TileFft::transform<false>(points, seat, seat);
  float2* series = tiles.series + (size_t{1} * spectrum * tiles.tiles_a_row + tile) * kTileBins;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) series[seat.thread + e * kWarp] = points[e];
}

// Two warps share a tile: one for its whole bins, and one for its half bins.
__global__ void __launch_bounds__(kTileWarps* kWarp)
    voltage_plane_kernel(const TileView tiles, const float2* __restrict__ phasors,
                         const PlaneView planes) {
  const Seat seat{threadIdx.x / kWarp, lane_index()};
  const int tile = blockIdx.y * (kTileWarps / 2) + seat.column / 2;
  if (tile >= tiles.tiles_a_row) return;
  const int half = seat.column % 2;
  const int fan = blockIdx.x;
  const int row = blockIdx.z;
  const float2* own_phasors = phasors + (2 * fan + half) * kTileBins + seat.thread;
  float* values = planes.values + (size_t{1} * fan * planes.shear.rows + row) * planes.stride +
                  tile * tones::kTilePoints + half;
  for (int polarisation = 0; polarisation < tiles.polarisations; ++polarisation) {
    const size_t spectrum = row * tiles.polarisations + polarisation;
    const float2* series =
        tiles.series + (spectrum * tiles.tiles_a_row + tile) * kTileBins + seat.thread;
    Points points;
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e)
      points[e] = conjugate(times(__ldg(series + e * kWarp), own_phasors[e * kWarp]));
    TileFft::synchronize();
    TileFft::transform<false>(points, seat, seat);
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e) {
      const int bin = static_cast<int>(seat.thread + e * kWarp) - kTileGuardBins;
      if (bin < 0 || bin >= kTileStepBins) continue;
      values[2 * bin] = power_of(points[e]) + (polarisation > 0 ? values[2 * bin] : 0);
    }
  }
}

}  // namespace

void unpack_spectra(const CoarseJob& job, const char2* samples, int32_t bins, int32_t all_spectra,
                    cudaStream_t stream) {
  const float scale =
      1 / (sqrtf(tones::kVoltageNoise) * static_cast<float>(job.length) * kTileBins);
  launch(unpack_kernel, dim3(job.length / kThreads, job.spectra), kThreads, 0, stream, job, samples,
         bins, all_spectra, scale);
}

void dechirp_series(const CoarseJob& job, int32_t chirp_bins, cudaStream_t stream) {
  launch(dechirp_kernel, dim3(job.length / kThreads, job.spectra), kThreads, 0, stream, job,
         chirp_bins);
}

void cut_tiles(const CoarseJob& job, const TileView& tiles, tones::Shear shear,
               cudaStream_t stream) {
  launch(cut_tiles_kernel, dim3(divide_up(tiles.tiles_a_row, kTileWarps), job.spectra),
         kTileWarps * kWarp, kTileWarps * TileFft::kColumnBytes, stream, job, tiles, shear);
}

void make_voltage_planes(const TileView& tiles, const float2* phasors, int32_t fans,
                         const PlaneView& planes, cudaStream_t stream) {
  launch(voltage_plane_kernel,
         dim3(fans, divide_up(tiles.tiles_a_row, kTileWarps / 2), planes.shear.rows),
         kTileWarps * kWarp, kTileWarps * TileFft::kColumnBytes, stream, tiles, phasors, planes);
}

}  // namespace chirpgrid::cuda
