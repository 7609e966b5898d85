// Paths through a plane, as the host and the kernels both see them.
//
// A plane has a row for each spectrum, and a value at each of some evenly spaced points of
// frequency. A path takes one value from each row. It is named by its point at the middle time, and
// by its sweep: the points that it moves from the start of the first row to the end of the last.
//
//   row 3   . . . . . x . .
//   row 2   . . . . x . . .      point 3, sweep 4
//   row 1   . . . x . . . .
//   row 0   . . x . . . . .
//
// Only the best path of a cell can be reported, which bounds what a strong signal costs.

#ifdef __cplusplus
#pragma once

#include <cstdint>

#include "workunits/kernel_dialect.h"

namespace chirpgrid::tones {

inline constexpr int kCellPoints = 32;
inline constexpr int kCellDrifts = 16;

// The encodings of unit.proto. Rounding adds a twelfth to the variance of each part.
inline constexpr float kVoltageSteps = 4;
inline constexpr float kVoltageNoise = 2 * (kVoltageSteps * kVoltageSteps + 1.0F / 12);
inline constexpr int kPowerMean = 48;
inline constexpr float kPowerSteps = 6;

// Engines de-chirp voltages in tiles of bins. The guards at a tile's ends are spoilt by that.
inline constexpr int kTileBins = 1024;
inline constexpr int kTileGuardBins = 80;
inline constexpr int kTileStepBins = kTileBins - 2 * kTileGuardBins;
inline constexpr int kTilePoints = 2 * kTileStepBins;
// A chirp is the bins that a tone sweeps within one row. Half a step off costs 5% of its power.
inline constexpr int kChirpStepBins = 2;
inline constexpr int kChirpsATrial = 32;
#endif

CHIRPGRID_HOST_DEVICE inline int64_t floor_divide(int64_t value, int64_t divisor) {
  return (value - (value < 0 ? divisor - 1 : 0)) / divisor;
}

// How far a path lies from its point in a row.
CHIRPGRID_HOST_DEVICE inline int32_t path_offset(int64_t sweep, int32_t row, int32_t rows) {
  const int64_t divisor = rows;
  return convert_int(floor_divide(sweep * (2 * row + 1 - rows) + rows, 2 * divisor));
}

// See Shear.
CHIRPGRID_HOST_DEVICE inline int32_t row_origin(int32_t sweep, int32_t wander, int32_t row,
                                                int32_t rows) {
  return (path_offset(sweep, row, rows) & ~1) - wander;
}

#ifdef __cplusplus
// Paths of evenly spaced sweeps, through every point of one plane.
struct Fan {
  int32_t trial = 0;
  int32_t first_sweep = 0;
  int32_t sweep_step = 0;
  int32_t drifts = 0;
  int32_t chirp_bins = 0;  // By which voltages are de-chirped for this plane.

  [[nodiscard]] CHIRPGRID_HOST_DEVICE int32_t sweep(int32_t drift) const {
    return first_sweep + drift * sweep_step;
  }
};

// An engine keeps only the part of each row that a trial's paths reach. So it shears the plane
// along their middle sweep, and adds a margin for their wander from that.
struct Shear {
  int32_t sweep = 0;
  int32_t wander = 0;  // It is even, and so is `origin`, so that a row starts with a whole bin.
  int32_t rows = 0;

  // The point whose value stands first in a row.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE int32_t origin(int32_t row) const {
    return row_origin(sweep, wander, row, rows);
  }
  // Where the path through point 0 lies in a row, from 0 to 2 * wander.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE int32_t place(int32_t path_sweep, int32_t row) const {
    return path_offset(path_sweep, row, rows) - origin(row);
  }
};

// The best path of a cell, as an engine sums it.
struct Nomination {
  uint32_t fan = 0;
  uint32_t drift = 0;
  uint32_t point = 0;
  float sum = 0;
};

}  // namespace chirpgrid::tones
#endif
