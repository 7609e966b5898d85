#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/cpu/rows.h"

namespace chirpgrid::cpu {

// The de-chirping phase of the sample at (line, column), in units of 2^-32 turns, is
// line.at_middle + line.slope * (column - kLineLength / 2) + bend[column]. Each term is rounded to
// a unit, so the sum is within 65 units, or 1e-7 radians.
struct ChirpPhases {
  struct Line {
    uint32_t at_middle;
    uint32_t slope;
  };
  std::vector<Line> lines;
  std::array<RowOf<uint32_t>, kLineStrips> bend{};
};

void set_phases(ChirpPhases& phases, double turns_per_sample_squared, uint32_t sample_count);

}  // namespace chirpgrid::cpu
