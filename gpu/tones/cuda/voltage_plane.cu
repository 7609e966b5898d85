// The planes of voltages. Whole spectra are de-chirped at a trial's rate, between two of cuFFT's
// transforms, and cut into tiles. Each of the trial's planes then takes two transforms of each
// tile.
// Traffic: for a plane, 32 B read for each bin, mostly from the first cache, and 4 B written.
// Launch:  a warp for each tile of 1,024 points, with 8 KiB of shared memory.

#include "gpu/cuda/block_fft.cuh"
#include "gpu/tones/cuda/kernels.h"
#include "gpu/tones/cuda/short_powers.cuh"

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
__global__ void dechirp_kernel(const float2* series, const CoarseJob job, int chirp_bins) {
  const int index = blockIdx.x * kThreads + threadIdx.x;
  const int64_t from_middle = index - job.length / 2;
  const int length_bits = __ffs(job.length) - 1;
  const uint64_t turns =
      static_cast<uint64_t>(from_middle * from_middle) * static_cast<uint64_t>(int64_t{chirp_bins})
      << (63 - 2 * length_bits);
  const float radians = static_cast<float>(static_cast<int32_t>(turns >> 32)) * (kPi * 0x1p-31F);
  const size_t place = size_t{blockIdx.y} * job.length + index;
  job.work[place] = times(conjugate(series[place]), phasor(radians));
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

// A block's warps take the same tile for neighbouring fans, and all blocks that run together take
// the same fans. So tiles and phasors both come from the first cache.
__global__ void __launch_bounds__(kTileWarps* kWarp, 4)
    voltage_plane_kernel(const TileView tiles, const float2* __restrict__ phasors, int fans,
                         const PlaneView planes) {
  constexpr int kFirstKept = kTileGuardBins / kWarp;
  constexpr int kKept = kPointsPerThread - 2 * kFirstKept;
  const int warp = threadIdx.x / kWarp;
  const int together = min(fans, kTileWarps);
  const Seat seat{static_cast<uint32_t>(warp), lane_index()};
  const int fan = blockIdx.z * together + warp % together;
  const int tile = blockIdx.x * (kTileWarps / together) + warp / together;
  const int row = blockIdx.y;
  if (fan >= fans || tile >= tiles.tiles_a_row || warp / together >= kTileWarps / together) return;

  // Whole bins and half bins take turns, and each pass swaps their places in the pairs.
  PowerPair powers[kKept] = {};
#pragma unroll 1
  for (int pass = 0; pass < 2 * tiles.polarisations; ++pass) {
    const size_t spectrum = row * tiles.polarisations + pass / 2;
    const float2* series =
        tiles.series + (spectrum * tiles.tiles_a_row + tile) * kTileBins + seat.thread;
    const float2* own_phasors = phasors + (2 * fan + pass % 2) * kTileBins + seat.thread;
    Points points;
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e)
      points[e] = conjugate(times(__ldg(series + e * kWarp), own_phasors[e * kWarp]));
    TileFft::synchronize();
    TileFft::transform<false>(points, seat, seat);
#pragma unroll
    for (int i = 0; i < kKept; ++i) {
      const float sum = widened(powers[i]).x + power_of(points[kFirstKept + i]);
      powers[i] = __funnelshift_r(powers[i], shortened(sum), 16);
    }
  }
  PowerPair* values = static_cast<PowerPair*>(planes.values) +
                      (size_t{1} * fan * planes.shear.rows + row) * (planes.stride / 2) +
                      tile * kTileStepBins;
#pragma unroll
  for (int i = 0; i < kKept; ++i) {
    const int bin = static_cast<int>(seat.thread + (kFirstKept + i) * kWarp) - kTileGuardBins;
    if (bin >= 0 && bin < kTileStepBins) values[bin] = powers[i];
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

void dechirp_series(const float2* series, const CoarseJob& job, int32_t chirp_bins,
                    cudaStream_t stream) {
  launch(dechirp_kernel, dim3(job.length / kThreads, job.spectra), kThreads, 0, stream, series, job,
         chirp_bins);
}

void cut_tiles(const CoarseJob& job, const TileView& tiles, tones::Shear shear,
               cudaStream_t stream) {
  launch(cut_tiles_kernel, dim3(divide_up(tiles.tiles_a_row, kTileWarps), job.spectra),
         kTileWarps * kWarp, kTileWarps * TileFft::kColumnBytes, stream, job, tiles, shear);
}

void make_voltage_planes(const TileView& tiles, const float2* phasors, int32_t fans,
                         const PlaneView& planes, cudaStream_t stream) {
  const int together = std::min(fans, kTileWarps);
  launch(voltage_plane_kernel,
         dim3(divide_up(tiles.tiles_a_row, kTileWarps / together), planes.shear.rows,
              divide_up(fans, together)),
         kTileWarps * kWarp, kTileWarps * TileFft::kColumnBytes, stream, tiles, phasors, fans,
         planes);
}

}  // namespace chirpgrid::cuda
