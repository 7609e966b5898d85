// What passes between the host and the kernels. All fields have 32 bits, so both lay them out
// alike.

#ifdef __cplusplus
#pragma once

#include <cstdint>

namespace chirpgrid::opencl {
#endif

// A group of the sums takes this many points, and may read so far past a row's last.
enum { kSumGroupPoints = 512 };

// The planes of some fans, one after the other, sheared as for their trial. A filterbank's fans
// share one.
struct PlaneShape {
  int32_t sweep;  // These three are the Shear.
  int32_t wander;
  int32_t rows;
  uint32_t stride;  // From row to row.
};

struct PowerPlaneJob {
  int32_t width;
  int32_t bins;
  uint32_t first_weight;  // There are 2 * reach + 1 for each point of a group of bins.
  int32_t reach;
  int32_t group_bins;
  int32_t points_a_group;
};

// Some of a unit's spectra on their way to tiles. Each is a PaddedSpectrum.
struct CoarseJob {
  uint32_t length_bits;
  int32_t pad_bins;
  uint32_t first_spectrum;
  uint32_t spectra;
};

// Tiles are stored by spectrum, and a row's polarisations are neighbouring spectra.
struct TileLayout {
  uint32_t tiles_a_row;
  uint32_t polarisations;
};

struct PathSumJob {
  uint32_t plane_values;  // From one fan's plane to the next.
  uint32_t first_fan;
  uint32_t fans;
  uint32_t drift_cells;  // Of the fan that has most.
  uint32_t points;
  uint32_t stripe_points;  // A multiple of kSumGroupPoints.
  uint32_t first_stripe;   // The trial's, in the trace.
  uint32_t count_index;    // The count of nominations follows the trace, and may pass `room`.
  uint32_t room;
  float least_nominated;
};

#ifdef __cplusplus
}  // namespace chirpgrid::opencl
#endif
