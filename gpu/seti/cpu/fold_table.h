#pragma once

#include <cstdint>
#include <vector>

namespace chirpgrid::cpu {

// The up to base_folds - 1 trial periods that have one profile length. They read nearly the same
// samples, and have the same thresholds.
struct PeriodFamily {
  uint32_t base_folds = 0;
  uint32_t profile_length = 0;
  uint32_t first_steps = 0;
  uint32_t last_steps = 0;
};

// All folds of a chunk of one length.
struct FoldTable {
  uint32_t levels = 0;
  std::vector<PeriodFamily> families;
  std::vector<double> thresholds;  // By family, then by level.
};

FoldTable make_fold_table(double pulse_threshold, uint32_t chunk_length);

}  // namespace chirpgrid::cpu
