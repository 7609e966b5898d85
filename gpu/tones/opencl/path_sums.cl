// Path sums: sum[drift][point] = the sum over rows of plane[row][point + place(drift, row)].
// Traffic: 4 B read for each addition, nearly all from the first cache, since a cell's drifts pass
//          through almost the same points. Only nominations and the trace are written.
// Launch:  a group for kSumGroupPoints points of one cell of drifts; then by that cell, by fan and
// by
//          points, so that neighbouring groups read the same values.

#include "gpu/tones/opencl/planes.cl"

// As in paths.h.
typedef struct {
  int trial;
  int first_sweep;
  int sweep_step;
  int drifts;
  int chirp_bins;
} Fan;

typedef struct {
  uint fan;
  uint drift;
  uint point;
  float sum;
} Nomination;

enum {
  kOwnCells = kSumGroupPoints / GROUP_ITEMS,  // A work-item has one point of each.
  kGroupCells = kSumGroupPoints / CELL_POINTS,
  kRowsAtOnce = 64,
};

KERNEL sum_paths(PlaneShape plane, PathSumJob job, __global const Fan* restrict all_fans,
                 __global const float* restrict planes, __global int* trace,
                 __global Nomination* restrict nominations) {
  __local uint places[kRowsAtOnce][CELL_DRIFTS] __attribute__((aligned(16)));
  // Floats that are not negative sort as their bits do.
  __local int highest;
  __local int cell_sums[kGroupCells];
  __local uint cell_ranks[kGroupCells];
  const uint first_drift = group_index() % job.drift_cells * CELL_DRIFTS;
  const uint own_fan = group_index() / job.drift_cells % job.fans;
  const uint first_point = group_index() / job.drift_cells / job.fans * kSumGroupPoints;
  const Fan fan = all_fans[job.first_fan + own_fan];
  const int drifts = min(fan.drifts - (int)first_drift, CELL_DRIFTS);
  const uint seat = item_index() % CELL_POINTS;
  const uint first_cell = item_index() / CELL_POINTS * kOwnCells;
  const uint point = first_point + first_cell * CELL_POINTS + seat;
  planes += own_fan * job.plane_values + point;
  if (item_index() == 0) highest = 0;
  if (item_index() < kGroupCells) {
    cell_sums[item_index()] = 0;
    cell_ranks[item_index()] = UINT_MAX;
  }

  float sums[kOwnCells][CELL_DRIFTS] = {0};
  for (int first_row = 0; first_row < plane.rows; first_row += kRowsAtOnce) {
    const int rows = drifts > 0 ? min(plane.rows - first_row, (int)kRowsAtOnce) : 0;
    for (int i = item_index(); i < rows * CELL_DRIFTS; i += GROUP_ITEMS) {
      const int row = first_row + i / CELL_DRIFTS;
      const int drift = first_drift + min(i % CELL_DRIFTS, drifts - 1);
      places[i / CELL_DRIFTS][i % CELL_DRIFTS] =
          row * plane.stride +
          path_offset(fan.first_sweep + drift * fan.sweep_step, row, plane.rows) -
          origin_of(plane, row);
    }
    local_barrier();
    for (int row = 0; row < rows; ++row) {
#pragma unroll
      for (uint drift = 0; drift < CELL_DRIFTS; ++drift) {
        __global const float* values = planes + places[row][drift];
#pragma unroll
        for (uint cell = 0; cell < kOwnCells; ++cell)
          sums[cell][drift] += values[cell * CELL_POINTS];
      }
    }
    local_barrier();
  }

  // Drifts past the fan's last repeat it. Of equal sums this takes the lowest drift and then the
  // lowest point, as the CPU does.
  float best[kOwnCells];
  uint ranks[kOwnCells];
  float own_highest = 0;
#pragma unroll
  for (uint cell = 0; cell < kOwnCells; ++cell) {
    best[cell] = 0;
#pragma unroll
    for (uint drift = 0; drift < CELL_DRIFTS; ++drift)
      best[cell] = fmax(best[cell], sums[cell][drift]);
    if (point + cell * CELL_POINTS >= job.points) best[cell] = 0;
    own_highest = fmax(own_highest, best[cell]);
    ranks[cell] = UINT_MAX;
    if (best[cell] < job.least_nominated) continue;
#pragma unroll
    for (uint drift = 0; drift < CELL_DRIFTS; ++drift) {
      if (sums[cell][drift] == best[cell])
        ranks[cell] = min(ranks[cell], drift * CELL_POINTS + seat);
    }
    atomic_max(&cell_sums[first_cell + cell], as_int(best[cell]));
  }
  atomic_max(&highest, as_int(own_highest));
  local_barrier();
#pragma unroll
  for (uint cell = 0; cell < kOwnCells; ++cell) {
    if (ranks[cell] != UINT_MAX && as_int(best[cell]) == cell_sums[first_cell + cell]) {
      atomic_min(&cell_ranks[first_cell + cell], ranks[cell]);
    }
  }
  local_barrier();

  if (item_index() == 0)
    atomic_max(&trace[job.first_stripe + first_point / job.stripe_points], highest);
  if (item_index() >= kGroupCells || cell_ranks[item_index()] == UINT_MAX) return;
  const uint rank = cell_ranks[item_index()];
  const Nomination nomination = {job.first_fan + own_fan, first_drift + rank / CELL_POINTS,
                                 first_point + item_index() * CELL_POINTS + rank % CELL_POINTS,
                                 as_float(cell_sums[item_index()])};
  const uint place = atomic_inc(&trace[job.count_index]);
  if (place < job.room) nominations[place] = nomination;
}
