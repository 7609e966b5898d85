// What the kernels of the tone search have in common. Their twins are in workunits/tones/screen/.
// The host defines the constants of paths.h.

#include "gpu/opencl/kernel.cl"
#include "gpu/tones/opencl/jobs.h"
#include "workunits/tones/plan/paths.h"

typedef struct CoarseJob CoarseJob;
typedef struct PathSumJob PathSumJob;
typedef struct PlaneShape PlaneShape;
typedef struct PowerPlaneJob PowerPlaneJob;
typedef struct TileLayout TileLayout;

INLINE int origin_of(PlaneShape plane, int row) {
  return row_origin(plane.sweep, plane.wander, row, plane.rows);
}
