// Eight values side by side, for loops that are too short for the compiler to vectorise well. They
// become one instruction in a CHIRPGRID_WIDE_VECTORS function, and two elsewhere.

#pragma once

#include <cstdint>

#include "workunits/dsp/clean/band.h"
#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid::clean {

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

// The sum of the samples, each times the conjugate of its phasor.
[[gnu::always_inline]] inline Sample turned_sum(const Sample* samples, const Sample* phasors,
                                                int64_t count) {
  Sample sum;
  const int64_t vectors = 2 * count / kLanes;
  for (int64_t i = vectors * kLanes / 2; i < count; ++i) sum += samples[i] * std::conj(phasors[i]);
  if (vectors == 0) return sum;
  Floats alike{};
  Floats crossed{};
  for (int64_t i = 0; i < vectors; ++i) {
    const Floats parts = as_vectors(samples)[i];
    alike += parts * as_vectors(phasors)[i];
    crossed +=
        __builtin_shufflevector(parts, parts, 1, 0, 3, 2, 5, 4, 7, 6) * as_vectors(phasors)[i];
  }
  for (int i = 0; i < kLanes; i += 2)
    sum += Sample(alike[i] + alike[i + 1], crossed[i] - crossed[i + 1]);
  return sum;
}

}  // namespace chirpgrid::clean
