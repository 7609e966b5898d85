// The autocorrelations of spectra of 131072 bins, from their packed powers P.
//
// The cosine transform Y comes from the Fourier transform V of v = P[0], P[2], P[4], ..., P[5],
// P[3], P[1] (Makhoul's method): Y[j] + i Y[N - j] = V[j] exp(i pi j / 2N). As a matrix, v has 128
// rows and 1024 columns. The first kernel transforms the columns. They are real, so it takes two
// as one complex column, and rows 0 to 64 of the outcome hold everything. It stores those in half
// precision where it found the powers, with the real rows 0 and 64 as one. The second kernel
// transforms row r with a shift of r / 128, which gives V[r + 128 k].
//
// Margin: packing moves a lag by at most PackedPower::kError of the sum of P, which is N. Half
// precision moves it by 2^-11 of the sum of its row's 1024 moduli, which is at most 32 times the
// row's norm. Each rounding also moves the norm of all lags, by its share of sqrt(N * sum of P^2).
// That is at most sqrt(8) times the norm of the lags under N / 2, because P and Fejer's kernel are
// not negative.
//
// Traffic: 2 B a sample read, written and read again.
// Launch:  128 threads with 32 values each; 34 KiB of shared memory.

#include <cuda_fp16.h>

#include "gpu/seti/cuda/peaks.cuh"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kLagThreads = 128;
constexpr int kRows = 128;
constexpr int kColumns = kFusedAutocorrelationLength / kRows;
constexpr uint32_t kLagRows = kRows / 2 + 1;
constexpr int kHalfOfPoints = kPointsPerThread / 2;
// What a power at its spectrum's mean counts for between the kernels. It keeps any sum in range.
constexpr float kMean = 0.25F;
constexpr float kHalfError = 0x1p-11F;
// It covers the terms of second order, and numbers too small to have all their bits.
constexpr float kAllowance = 1.02F;
static_assert(kLagScratchBytes == kLagRows * sizeof(LagSummary));

using LagColumnFft = BlockFft<kRows, 1, Exchange::kBlock>;
using LagRowFft = BlockFft<kColumns, 0, Exchange::kInWarp>;

// A word of the powers holds v at some row and column, and v at the opposite row and column. So a
// thread's transform takes the columns c and 1023 - c. Grid: (16 for each spectrum of the batch).
__global__ void __launch_bounds__(kLagThreads, 4) lag_columns_kernel(uint16_t* packed) {
  constexpr uint32_t kBlocks = kColumns / 2 / kWarp;
  constexpr int kStride = LagColumnFft::kThreads * kColumns;
  const Seat seat{lane_index(), threadIdx.x / kWarp};
  // Backwards, because what was written last is still in L2.
  const uint32_t block = gridDim.x - 1 - blockIdx.x;
  const int column = static_cast<int>(block % kBlocks * kWarp + seat.column);
  const int opposite = kColumns - 1 - column;
  packed += block / kBlocks * kFusedAutocorrelationLength;

  Points points;
  const uint16_t* even = packed + 2 * kColumns * seat.thread;
  const uint16_t* odd = packed + 2 * kColumns * (LagColumnFft::kThreads - 1 - seat.thread) + 1;
#pragma unroll
  for (int e = 0; e < kHalfOfPoints; ++e) {
    points[e] = {PackedPower::unpack_eighth((even + 2 * column)[2 * e * kStride]),
                 PackedPower::unpack_eighth((even + 2 * opposite)[2 * e * kStride])};
    points[kPointsPerThread - 1 - e] = {
        PackedPower::unpack_eighth((odd + 2 * opposite)[2 * e * kStride]),
        PackedPower::unpack_eighth((odd + 2 * column)[2 * e * kStride])};
  }
  LagColumnFft::transform<false>(points, seat, seat);

  // Parting the two columns takes row 128 - r beside row r.
  float2* upper_rows = dynamic_shared<float2>() + seat.column;
  __syncthreads();
#pragma unroll
  for (int e = 0; e < kHalfOfPoints; ++e) {
    upper_rows[(seat.thread + e * LagColumnFft::kThreads) * kWarp] = points[kHalfOfPoints + e];
  }
  __syncthreads();
  half2* out = reinterpret_cast<half2*>(packed) + seat.thread * kColumns;
#pragma unroll
  for (int e = 0; e < kHalfOfPoints; ++e) {
    const uint32_t row = seat.thread + e * LagColumnFft::kThreads;
    const float2 z = points[e];
    const float2 mirror = upper_rows[(e == 0 && row == 0 ? 0 : kRows / 2 - row) * kWarp];
    float2 first{z.x + mirror.x, z.y - mirror.y};
    float2 second{z.y + mirror.y, mirror.x - z.x};
    if (e == 0 && row == 0) {
      // Row 0 is stored less its mean, which would otherwise be most of its norm.
      first = {2 * z.x - kRows * kMean, 2 * mirror.x};
      second = {2 * z.y - kRows * kMean, 2 * mirror.y};
    }
    (out + column)[e * kStride] = __float22half2_rn(first);
    (out + opposite)[e * kStride] = __float22half2_rn(second);
  }
}

// A warp takes a row, and gives one LagSummary.
__global__ void __launch_bounds__(kLagThreads, 4)
    lag_rows_kernel(const half2* __restrict__ rows, uint32_t row_count, LagSummary* summaries) {
  const uint32_t item = (blockIdx.x * kLagThreads + threadIdx.x) / kWarp;
  if (item >= row_count) return;
  const uint32_t row = item % kLagRows;
  const bool is_real = row % (kRows / 2) == 0;
  const Seat seat{threadIdx.x / kWarp, lane_index(), static_cast<float>(row) / kRows};

  Points points;
  const half2* in =
      rows + (item / kLagRows * (kRows / 2) + row % (kRows / 2)) * kColumns + seat.thread;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) points[e] = __half22float2(in[e * kWarp]);
  if (is_real) {
#pragma unroll
    for (float2& point : points) point = {row == 0 ? point.x : point.y, 0};
  }
  float energy = 0;
#pragma unroll
  for (const float2& point : points)
    energy = fmaf(point.x, point.x, fmaf(point.y, point.y, energy));
  LagRowFft::transform<true>(points, seat, seat);

  // The last bits of a power tell which point it is.
  constexpr float kRadiansPerLag = kPi / (2 * kFusedAutocorrelationLength);
  const uint32_t first_lag = row + kRows * seat.thread;
  float total = 0;
  uint32_t largest = 0;
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    // The upper lags of a real row repeat the lower.
    if (e == kHalfOfPoints && is_real) break;
    const float2 lags = times(
        points[e], phasor(fmaf(first_lag, kRadiansPerLag, e * kRows * kWarp * kRadiansPerLag)));
    float amplitude = e < kHalfOfPoints ? lags.x : lags.y;
    const bool is_lag_0 = e == 0 && first_lag == 0;
    if (is_lag_0) {
      amplitude +=
          kFusedAutocorrelationLength * kMean * (1 - PackedPower::kOffset / PackedPower::kScale);
    }
    const float power = amplitude * amplitude;
    total += power;
    if (!is_lag_0) largest = max(largest, (__float_as_uint(power) & ~(kPointsPerThread - 1)) | e);
  }
  const uint32_t lag = first_lag + largest % kPointsPerThread * kRows * kWarp;
  LagSummary summary =
      merge_warp({total, __uint_as_float(largest), min(lag, kFusedAutocorrelationLength - lag), 0});
  summary.rounding = kAllowance * (PackedPower::kError * kFusedAutocorrelationLength * kMean +
                                   kHalfError * sqrtf(kColumns * warp_sum(energy)));
  if (lane_index() == 0) summaries[item] = summary;
}

// Grid: (spectra, jobs).
__global__ void lag_summaries_kernel(const __grid_constant__ SpectraJob job,
                                     const LagSummary* summaries) {
  constexpr float kRootOf8 = 2.8285F;
  summaries += (blockIdx.y * gridDim.x + blockIdx.x) * kLagRows;
  nominate_autocorrelation(job, threadIdx.x < kLagRows ? summaries[threadIdx.x] : LagSummary{},
                           kAllowance * kRootOf8 * (PackedPower::kError + kHalfError));
}

}  // namespace

void screen_packed_autocorrelations(const SpectraJob& job, uint16_t* packed, std::byte* scratch,
                                    cudaStream_t stream) {
  const uint32_t spectra = job.batch.job_count * job.batch.spectra;
  auto* summaries = reinterpret_cast<LagSummary*>(scratch);
  launch(lag_columns_kernel, spectra * kColumns / 2 / kWarp, kLagThreads,
         kWarp * LagColumnFft::kColumnBytes, stream, packed);
  launch(lag_rows_kernel, divide_up(spectra * kLagRows * kWarp, kLagThreads), kLagThreads,
         kLagThreads / kWarp * LagRowFft::kColumnBytes, stream, reinterpret_cast<half2*>(packed),
         spectra * kLagRows, summaries);
  launch(lag_summaries_kernel, {job.batch.spectra, job.batch.job_count},
         divide_up(kLagRows, kWarp) * kWarp, 0, stream, job, summaries);
}

}  // namespace chirpgrid::cuda
