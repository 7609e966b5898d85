// Splits de-chirped spectra of 16384 to 131072 samples into the bands of bands.h.
//
// A band rings on past its spectrum's ends, and must not wrap round. So each spectrum is taken at
// every half bin, as if padded with zeros. That is two transforms, each in two passes over a matrix
// of N / 512 rows and 512 columns. The first pass de-chirps and transforms the columns. The second
// transforms row r with a shift of r / rows, which stands in for the twiddle factors, and so holds
// the bins r + rows * k. A third kernel takes each band back to time.
//
// Traffic: about 80 B a sample, once for hundreds of pairs.
// Launch:  4096 values a block, 32 a thread, 33 KiB of shared memory.

#include "gpu/seti/cuda/band_samples.cuh"
#include "gpu/seti/cuda/spectra.h"

namespace chirpgrid::cuda {
namespace {

constexpr int kRowLength = 512;
constexpr int kPassThreads = 128;
constexpr int kBlockSamples = kPassThreads * kPointsPerThread;
constexpr int kBlockRows = kBlockSamples / kRowLength;
constexpr int kShortest = 16384;
constexpr int kLongest = 131072;

template <int kLength>
using ColumnFft = BlockFft<kLength / kRowLength, 1, Exchange::kBlock>;
using RowFft = BlockFft<kRowLength, 2, Exchange::kBlock>;

// Good to 2e-7. It is slow, but leaves the pairs more of their margin. `turns` is in units of
// 2^-64.
__device__ float2 precise_phasor(uint64_t turns) {
  float2 w;
  sincospif(static_cast<float>(static_cast<int32_t>(turns >> 32)) * 0x1p-31F, &w.y, &w.x);
  return w;
}

// In both passes, blockIdx.y is 0 for the whole bins and 1 for those between.
template <int kLength>
__global__ void __launch_bounds__(kPassThreads, 4)
    first_pass_kernel(const float2* __restrict__ samples, uint64_t chirp, float2* middle) {
  using Fft = ColumnFft<kLength>;
  constexpr int kColumns = kPassThreads / Fft::kThreads;
  constexpr int kStride = kLength / kPointsPerThread;
  const Seat seat{threadIdx.x % kColumns, threadIdx.x / kColumns, 0.5F * blockIdx.y};
  const uint32_t column = blockIdx.x * kColumns + seat.column;
  const uint32_t first =
      column / kRowLength * kLength + seat.thread * kRowLength + column % kRowLength;

  Points points;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    const uint32_t sample = first + e * kStride;
    points[e] = times(samples[sample], precise_phasor(chirp * sample * sample));
  }
  Fft::template transform<true>(points, seat, seat);
  float2* out = middle + blockIdx.y * gridDim.x * kBlockSamples + first;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * kStride] = points[e];
}

__global__ void __launch_bounds__(kPassThreads, 4)
    second_pass_kernel(const float2* __restrict__ middle, uint32_t rows, float2* bins) {
  const uint32_t block_row = (blockIdx.y * gridDim.x + blockIdx.x) * kBlockRows;
  const uint32_t first_row = block_row & (rows - 1);
  const auto seat_at = [&](uint32_t column, uint32_t thread) {
    return Seat{column, thread, (first_row + column + 0.5F * blockIdx.y) / rows};
  };
  // Neighbouring threads load along a row, and end up with neighbouring bins.
  const Seat before = seat_at(threadIdx.x / RowFft::kThreads, threadIdx.x % RowFft::kThreads);
  const Seat after = seat_at(threadIdx.x % kBlockRows, threadIdx.x / kBlockRows);

  Points points;
  const float2* in = middle + (block_row + before.column) * kRowLength + before.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = in[e * RowFft::kThreads];
  RowFft::transform<true>(points, before, after);
  float2* out =
      bins + (block_row - first_row) * kRowLength + first_row + after.column + rows * after.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * rows * RowFft::kThreads] = points[e];
}

// The conjugate of the band's samples that come from the whole bins, or from those between.
__device__ __forceinline__ void transform_band(const float2* spectrum, uint32_t fft_length,
                                               const BandEdge& edge, uint32_t between,
                                               Points& points) {
  constexpr int kEdgePoints = 2 * kBandMargin / kWarp;
  static_assert(kBandMargin == kBandOverhang, "Bins fold as samples do.");
  const uint32_t first_bin = blockIdx.x * kBandBins - 2 * kBandMargin + lane_index();
  fold_band(points, [&](int e) {
    float gain = 1;
    if (e < kEdgePoints) gain = edge.gains[2 * (e * kWarp + lane_index()) + between];
    if (e >= kPointsPerThread) {
      gain -= edge.gains[2 * ((e - kPointsPerThread) * kWarp + lane_index()) + between];
    }
    gain /= 2 * kBandLength;
    const float2 bin = spectrum[(first_bin + e * kWarp) & (fft_length - 1)];
    return float2{gain * bin.x, -gain * bin.y};
  });
  __syncwarp();
  BandFft::transform<false>(points, {0, lane_index()}, {0, lane_index()});
}

// Launch: one warp; grid (bands, spectra).
__global__ void __launch_bounds__(kWarp)
    band_samples_kernel(const float2* __restrict__ bins, uint32_t fft_length,
                        const __grid_constant__ BandEdge edge, float4* bands) {
  Points whole;
  Points between;
  transform_band(bins + blockIdx.y * fft_length, fft_length, edge, 0, whole);
  transform_band(bins + (gridDim.y + blockIdx.y) * fft_length, fft_length, edge, 1, between);
  const auto sample = [&](int e) {
    // The half bin turns the sample by its time. From the middle, that is within a half turn.
    const float radians = kPi / kBandLength * (band_time(0) + e * static_cast<int>(kWarp));
    const float2 w = phasor(radians);
    return plus_product(whole[folded_point(e)], {-w.y, w.x}, between[folded_point(e)]);
  };
  float4* out = bands + (blockIdx.y * gridDim.x + blockIdx.x) * kBandWords + lane_index();
#pragma unroll
  for (int e = 0; e < kBandPoints; e += 2) {
    const float2 first = sample(e);
    const float2 second = sample(e + 1);
    out[e / 2 * kWarp] = {first.x, -first.y, second.x, -second.y};
  }
}

template <int kLength = kShortest>
void run_first_pass(const SpectraJob& job, uint64_t chirp, float2* middle, cudaStream_t stream) {
  using Fft = ColumnFft<kLength>;
  if (job.batch.fft_length == kLength) {
    launch(first_pass_kernel<kLength>, {job.batch.samples() / kBlockSamples, 2}, kPassThreads,
           kPassThreads / Fft::kThreads * Fft::kColumnBytes, stream, job.samples, chirp, middle);
  } else if constexpr (kLength < kLongest) {
    run_first_pass<2 * kLength>(job, chirp, middle, stream);
  }
}

}  // namespace

bool fits_bands(uint32_t fft_length) { return fft_length >= kShortest && fft_length <= kLongest; }

size_t band_sample_count(uint32_t fft_length, uint32_t spectra) {
  return size_t{spectra} * band_count(fft_length) * kBandWords;
}

void split_into_bands(const SpectraJob& job, const Bands& bands, float2* scratch,
                      cudaStream_t stream) {
  static const BandEdge edge = make_band_edge();
  const Batch& batch = job.batch;
  float2* bins = scratch + 2 * batch.samples();
  run_first_pass(job, bands.chirp, scratch, stream);
  launch(second_pass_kernel, {batch.samples() / kBlockSamples, 2}, kPassThreads,
         kBlockRows * RowFft::kColumnBytes, stream, scratch, batch.fft_length / kRowLength, bins);
  launch(band_samples_kernel, {band_count(batch.fft_length), batch.spectra}, kWarp,
         BandFft::kColumnBytes, stream, bins, batch.fft_length, edge, bands.samples);
}

}  // namespace chirpgrid::cuda
