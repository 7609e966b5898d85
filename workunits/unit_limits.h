// What holds for the units of every analysis.

#pragma once

#include <cstddef>

namespace chirpgrid {

inline constexpr size_t kMaxUnitSampleBytes = size_t{32} << 20;
inline constexpr int kMaxSampleRanges = 4096;  // That one download may ask for.

// A unit whose recipe is past these is simply sent whole.
inline constexpr size_t kMaxRecipeBytes = 64 << 10;
inline constexpr size_t kMaxRecipeSources = 256;

// Time limits and rate limits are set for a unit of this size, and grow with a larger one.
inline constexpr size_t kUsualUnitSampleBytes = size_t{2} << 20;

// From 1 for a usual unit or a smaller one, up to that of the largest.
constexpr int usual_units_in(size_t sample_bytes) {
  const size_t bytes = sample_bytes < kMaxUnitSampleBytes ? sample_bytes : kMaxUnitSampleBytes;
  return bytes <= kUsualUnitSampleBytes ? 1
                                        : static_cast<int>(1 + (bytes - 1) / kUsualUnitSampleBytes);
}

}  // namespace chirpgrid
