// How all kernels of this search nominate.

#pragma once

#include "gpu/cuda/kernel.cuh"
#include "gpu/seti/cuda/batch.h"
#include "gpu/seti/margins.h"

namespace chirpgrid::cuda {

// Every nomination leaves the card through here.
__device__ inline void nominate(const RangeOutput& output, const Nomination& nomination) {
  const uint32_t index = atomicAdd(&output.state->nomination_count, 1);
  if (index < output.capacity) output.nominations[index] = nomination;
}

// Other blocks raise it meanwhile, so this reads past the first cache. A stale value is only lower.
__device__ inline float read_best(const float* best) { return __ldcg(best); }

// Floats that are not negative are ordered as their bits are, and the others come below them.
// Returns what was there before.
__device__ inline float raise_best(float* best, float low) {
  return __int_as_float(atomicMax(reinterpret_cast<int*>(best), __float_as_int(low)));
}

// Null if the reporting rule has no cells.
__device__ inline float* cell_floor(const RangeOutput& output, Nomination::Type type, Spot spot) {
  return output.cells.times > 0 ? &output.cell_floors[output.cells.cell(type, spot)] : nullptr;
}

// Whether a value may still win its cell. One that surely is over `sure_score` raises the floor.
__device__ inline bool contends_for_cell(float* floor, Interval value, float sure_score) {
  if (floor == nullptr) return true;
  if (value.high < read_best(floor)) return false;
  if (value.low > sure_score) raise_best(floor, value.low);
  return true;
}

}  // namespace chirpgrid::cuda
