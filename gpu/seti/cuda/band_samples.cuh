// How a warp holds a band of bands.h. Each lane has every 32nd of its samples, overhangs included.
// In memory they are [spectrum][band][point / 2][lane], two to a word.

#pragma once

#include "gpu/cuda/block_fft.cuh"
#include "gpu/seti/cuda/bands.h"

namespace chirpgrid::cuda {

using BandFft = BlockFft<kBandLength, 0, Exchange::kInWarp>;

inline constexpr int kOverhangPoints = kBandOverhang / kWarp;
inline constexpr int kBandPoints = kPointsPerThread + 2 * kOverhangPoints;
inline constexpr uint32_t kBandWords = kBandPoints / 2 * kWarp;

__host__ __device__ inline uint32_t band_count(uint32_t fft_length) {
  return divide_up(fft_length, kBandBins);
}

// Of a lane's point, in the band's samples from the middle of the spectrum.
__device__ inline int band_time(int point) {
  return static_cast<int>(lane_index() + point * kWarp - kBandOverhang - kBandLength / 2);
}

// To a transform, each overhang lies on the other end of the band.
__device__ constexpr int folded_point(int point) {
  return (point + kPointsPerThread - kOverhangPoints) % kPointsPerThread;
}

template <class PointAt>
__device__ __forceinline__ void fold_band(Points& points, PointAt point_at) {
#pragma unroll
  for (int e = 0; e < kBandPoints; ++e) {
    const float2 value = point_at(e);
    float2& sum = points[folded_point(e)];
    sum = e < kPointsPerThread ? value : float2{sum.x + value.x, sum.y + value.y};
  }
}

}  // namespace chirpgrid::cuda
