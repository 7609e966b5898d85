#pragma once

#include <cstdint>

#include "workunits/dsp/clean/band.h"
#include "workunits/dsp/vectors.h"

namespace chirpgrid::clean {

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
