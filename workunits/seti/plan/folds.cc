#include "workunits/seti/plan/folds.h"

#include <bit>

namespace chirpgrid {

uint32_t fold_levels(uint32_t chunk_length) {
  const auto bits = static_cast<uint32_t>(std::bit_width(chunk_length));
  return bits > 5 ? bits - 4 : 1;
}

std::vector<Period> trial_periods(uint32_t chunk_length) {
  std::vector<Period> periods;
  for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds; ++folds) {
    const uint32_t shortest = shortest_steps(chunk_length, folds);
    for (uint32_t steps = longest_steps(chunk_length, folds); steps >= shortest; --steps) {
      periods.push_back({folds, steps});
    }
  }
  return periods;
}

}  // namespace chirpgrid
