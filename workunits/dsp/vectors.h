// Eight values side by side, for loops that are too short for the compiler to vectorise well. They
// become one instruction in a CHIRPGRID_WIDE_VECTORS function, and two elsewhere.

#pragma once

#include <cstdint>

#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid {

inline constexpr int64_t kLanes = 8;

using Floats [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = float;
// A comparison gives -1 in each lane where it holds.
using Integers [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = int32_t;

// Of floats, or of samples with their parts in turn.
inline Floats* as_vectors(void* values) { return static_cast<Floats*>(values); }
inline const Floats* as_vectors(const void* values) { return static_cast<const Floats*>(values); }

inline int sum_of_lanes(const Integers& lanes) {
  const Integers halves = lanes + __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3);
  return halves[0] + halves[1] + halves[2] + halves[3];
}

inline float highest_lane(const Floats& lanes) {
  Floats other = __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7, 0, 1, 2, 3);
  Floats most = lanes > other ? lanes : other;
  other = __builtin_shufflevector(most, most, 2, 3, 0, 1, 2, 3, 0, 1);
  most = most > other ? most : other;
  return most[0] > most[1] ? most[0] : most[1];
}

}  // namespace chirpgrid
