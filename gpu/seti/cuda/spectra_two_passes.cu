// Lengths of 16384 to 131072, as a matrix of N / 512 rows and 512 columns of samples.
//
// The first pass de-chirps and transforms the columns. The second transforms row r with a shift of
// r / rows, which stands in for the twiddle factors, and so holds the bins r + rows * k.
//
// The autocorrelation is a cosine transform of the powers P. It is taken from the Fourier transform
// of v = P[0], P[2], P[4], ..., P[5], P[3], P[1], with two neighbours of v packed in one complex
// value (Makhoul's method). As a matrix of 1024 x 64, each column of that is made of four rows of
// bins. So the second pass holds those rows together and transforms the column too, and a third
// kernel does the rows.
//
// Traffic: 8 B a sample read from L2, 8 B written and read between the passes, and 4 B written and
//          read for the autocorrelation or the later searches.
// Launch:  4096 samples a block, 32 a thread, 33 KiB of shared memory; grid (blocks, jobs).

#include "gpu/seti/cuda/peaks.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr int kRowLength = 512;
constexpr int kPassThreads = 128;
constexpr int kBlockSamples = kPassThreads * kPointsPerThread;
constexpr int kBlockRows = kBlockSamples / kRowLength;
constexpr int kLagColumnLength = 2 * kRowLength;
constexpr int kLagColumns = kFusedAutocorrelationLength / 2 / kLagColumnLength;

template <int kLength>
using ColumnFft = BlockFft<kLength / kRowLength, 1, Exchange::kBlock>;
using RowFft = BlockFft<kRowLength, 2, Exchange::kBlock>;
using LagColumnFft = BlockFft<kLagColumnLength, 8, Exchange::kInWarp>;

template <int kLength>
__global__ void __launch_bounds__(kPassThreads, 4)
    first_pass_kernel(const __grid_constant__ SpectraJob job, float2* middle) {
  using Fft = ColumnFft<kLength>;
  constexpr int kColumns = kPassThreads / Fft::kThreads;
  constexpr int kStride = kLength / kPointsPerThread;
  const Seat seat{threadIdx.x % kColumns, threadIdx.x / kColumns};
  const uint32_t column = blockIdx.x * kColumns + seat.column;
  const uint32_t first =
      column / kRowLength * kLength + seat.thread * kRowLength + column % kRowLength;

  Points points;
  const float2* samples = job.samples + first;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = samples[e * kStride];
  dechirp(points, job.batch.jobs[blockIdx.y].chirp, first, kStride);
  Fft::template transform<false>(points, seat, seat);
  float2* out = middle + blockIdx.y * job.batch.samples() + first;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * kStride] = points[e];
}

// Lays the block's eight rows of bins out as two packed columns of v.
__device__ __forceinline__ void pack_lag_columns(const Powers& powers, float scale, Seat seat) {
  const bool reversed = seat.column >= kBlockRows / 2;
  const uint32_t first = reversed ? kLagColumnLength - 1 - seat.thread : seat.thread;
  const int step = reversed ? -2 * RowFft::kThreads : 2 * RowFft::kThreads;
  float* out = dynamic_shared<float>() +
               2 * (seat.column / 2 % 2 * LagColumnFft::kColumnStride + first) + seat.column % 2;
  __syncthreads();
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * step] = powers[e] * scale;
  __syncthreads();
}

__device__ __forceinline__ void transform_lag_columns(float2* block_lags) {
  const Seat seat{threadIdx.x / kWarp, lane_index()};
  if (seat.column >= 2) return;
  Points points;
  const float2* in =
      dynamic_shared<float2>() + seat.column * LagColumnFft::kColumnStride + seat.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = in[e * kWarp];
  __syncwarp();
  LagColumnFft::transform<false>(points, seat, seat);
  float2* out = block_lags + seat.column * kLagColumnLength + seat.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) out[e * kWarp] = points[e];
}

template <int kLength, bool kAutocorrelation>
__global__ void __launch_bounds__(kPassThreads, 4)
    second_pass_kernel(const __grid_constant__ SpectraJob job, const float2* middle, float2* lags) {
  constexpr int kRows = kLength / kRowLength;
  // Backwards, because what the first pass wrote last is still in L2.
  const uint32_t job_index = gridDim.y - 1 - blockIdx.y;
  const uint32_t spectrum = blockIdx.x / (kRows / kBlockRows);
  const uint32_t first_row = blockIdx.x % (kRows / kBlockRows) * kBlockRows;
  const auto row_of = [&](uint32_t column) {
    if (!kAutocorrelation) return first_row + column;
    const uint32_t even_row = first_row + 2 * (column % (kBlockRows / 2));
    return column < kBlockRows / 2 ? even_row : kRows - 1 - even_row;
  };
  const auto seat_at = [&](uint32_t column, uint32_t thread) {
    return Seat{column, thread, static_cast<float>(row_of(column)) / kRows};
  };
  // Neighbouring threads load along a row, and end up with neighbouring bins.
  const Seat before = seat_at(threadIdx.x / RowFft::kThreads, threadIdx.x % RowFft::kThreads);
  const Seat after = seat_at(threadIdx.x % kBlockRows, threadIdx.x / kBlockRows);

  Points points;
  const float2* in = middle + job_index * job.batch.samples() + spectrum * kLength +
                     row_of(before.column) * kRowLength + before.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = __ldcs(&in[e * RowFft::kThreads]);
  const SpectrumScreen<kLength> screen(job, spectrum, row_of(after.column) + kRows * after.thread);
  RowFft::transform<true>(points, before, after);

  Powers powers;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) powers[e] = power_of(points[e]);
  if constexpr (kAutocorrelation) pack_lag_columns(powers, screen.scale(), after);
  screen.screen(job_index, powers);
  if constexpr (kAutocorrelation) {
    transform_lag_columns(lags + (job_index * gridDim.x + blockIdx.x) * (kBlockSamples / 2));
  }
}

// The rows of the packed transform Z, 64 long, are split in two by one radix-2 step, so that a
// thread holds Z[row + 2048 e] with no exchange. Unpacking needs Z[65536 - j] beside Z[j], so the
// upper half of a warp takes the rows that mirror those of the lower half.
// Launch: a warp gives one LagSummary; grid (blocks of a pair, jobs).
constexpr uint32_t kLagRows = 2 * kLagColumnLength;
constexpr uint32_t kLagWarps = kLagRows / kWarp;  // For one spectrum.
__global__ void __launch_bounds__(kPassThreads, 4)
    lag_rows_kernel(const float2* __restrict__ lags, LagSummary* summaries) {
  constexpr float kRadiansPerRows = kPi * kLagRows / (2 * kFusedAutocorrelationLength);
  const uint32_t warp =
      ((gridDim.y - 1 - blockIdx.y) * gridDim.x + blockIdx.x) * (kPassThreads / kWarp) +
      threadIdx.x / kWarp;
  // Neighbouring warps read the same values.
  const uint32_t turn = warp % kLagWarps;
  const uint32_t group = turn % 2 == 0 ? turn / 2 : kLagWarps - 1 - turn / 2;
  const uint32_t low_row = group * (kWarp / 2) + lane_index() % (kWarp / 2);
  const uint32_t mirror_row = low_row == 0 ? kLagRows / 2 : kLagRows - low_row;
  const uint32_t row = lane_index() < kWarp / 2 ? low_row : mirror_row;
  const uint32_t mirror_lane = low_row == 0 ? lane_index() : lane_index() ^ (kWarp / 2);

  Points points;
  const float shift = static_cast<float>(row) / kLagRows;
  const float2 w = phasor(2 * kPi * (shift > 0.5F ? shift - 1 : shift));
  const float2* in =
      lags + warp / kLagWarps * kLagColumns * kLagColumnLength + row % kLagColumnLength;
#pragma unroll
  for (int c = 0; c < kPointsPerThread; ++c) {
    points[c] =
        plus_product(in[c * kLagColumnLength], w, in[(c + kLagColumns / 2) * kLagColumnLength]);
  }
  butterfly<32, true>(points, 0, shift);

  LagSummary summary{};
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    const float2 offered = row == 0 ? points[(32 - e) % 32] : points[31 - e];
    const float2 mirror = {__shfl_sync(kAllLanes, offered.x, mirror_lane),
                           __shfl_sync(kAllLanes, offered.y, mirror_lane)};
    const float2 z = points[e];
    const float2 even = phasor(fmaf(shift, kRadiansPerRows, e * kRadiansPerRows));
    const float2 odd = phasor(fmaf(shift, 5 * kRadiansPerRows, 5 * e * kRadiansPerRows));
    summary.add(row + e * kLagRows, even.x * (z.x + mirror.x) - even.y * (z.y - mirror.y) +
                                        odd.x * (z.y + mirror.y) + odd.y * (z.x - mirror.x));
  }
  summary = merge_warp(summary);
  if (lane_index() == 0) summaries[warp] = summary;
}

// Launch: kLagWarps threads; grid (spectra, jobs).
__global__ void lag_summaries_kernel(const __grid_constant__ SpectraJob job,
                                     const LagSummary* summaries) {
  nominate_autocorrelation(
      job, summaries[(blockIdx.y * gridDim.x + blockIdx.x) * kLagWarps + threadIdx.x]);
}

constexpr int kShortestTwoPass = 16384;

// Calls `use` with the batch's FFT length as a constant.
template <int kLength = kShortestTwoPass, class Use>
void with_length(const SpectraJob& job, Use use) {
  if (job.batch.fft_length == kLength) {
    use(std::integral_constant<int, kLength>());
  } else if constexpr (kLength < kFusedAutocorrelationLength) {
    with_length<2 * kLength>(job, use);
  }
}

dim3 pass_grid(const SpectraJob& job) {
  return {job.batch.samples() / kBlockSamples, job.batch.job_count};
}

}  // namespace

bool fits_two_passes(uint32_t fft_length) {
  return fft_length >= kShortestTwoPass && fft_length <= kFusedAutocorrelationLength;
}

void run_first_pass(const SpectraJob& job, float2* middle, cudaStream_t stream) {
  with_length(job, [&](auto length) {
    using Fft = ColumnFft<decltype(length)::value>;
    launch(first_pass_kernel<decltype(length)::value>, pass_grid(job), kPassThreads,
           kPassThreads / Fft::kThreads * Fft::kColumnBytes, stream, job, middle);
  });
}

void run_second_pass(const SpectraJob& job, const float2* middle, float2* lags,
                     cudaStream_t stream) {
  with_length(job, [&](auto length) {
    launch(lags != nullptr ? second_pass_kernel<kFusedAutocorrelationLength, true>
                           : second_pass_kernel<decltype(length)::value, false>,
           pass_grid(job), kPassThreads, kBlockRows * RowFft::kColumnBytes, stream, job, middle,
           lags);
  });
}

void finish_fused_autocorrelation(const SpectraJob& job, const float2* lags, void* scratch,
                                  cudaStream_t stream) {
  auto* summaries = static_cast<LagSummary*>(scratch);
  launch(lag_rows_kernel, {job.batch.spectra * kLagRows / kPassThreads, job.batch.job_count},
         kPassThreads, 0, stream, lags, summaries);
  launch(lag_summaries_kernel, {job.batch.spectra, job.batch.job_count}, kLagWarps, 0, stream, job,
         summaries);
}

}  // namespace chirpgrid::cuda
