// How all kernels of this search nominate.

#include "gpu/opencl/kernel.cl"

typedef struct BaselineGate BaselineGate;
typedef struct Batch Batch;
typedef struct ChunkJob ChunkJob;
typedef struct FoldHit FoldHit;
typedef struct FoldTable FoldTable;
typedef struct Found Found;
typedef struct GaussianGates GaussianGates;
typedef struct Interval Interval;
typedef struct PairJob PairJob;
typedef struct PeakJob PeakJob;
typedef struct PowerCeiling PowerCeiling;
typedef struct PulseJob PulseJob;
typedef struct RangeState RangeState;
typedef struct Spot Spot;
typedef struct ThresholdLine ThresholdLine;
typedef struct TileShape TileShape;
typedef struct TripletGates TripletGates;
typedef struct TripletScreen TripletScreen;
typedef struct TripletTests TripletTests;

// Each group of these needs the ones before it.
#include "workunits/seti/plan/reporting_rule.h"

#include "gpu/seti/margins.h"
#include "workunits/seti/plan/folds.h"

#include "gpu/opencl/fft_shape.h"
#include "gpu/seti/fold_table.h"
#include "gpu/seti/gaussian_gates.h"
#include "gpu/seti/opencl/jobs.h"
#include "gpu/seti/pair_jobs.h"
#include "workunits/seti/plan/cells.h"
#include "workunits/seti/plan/trace.h"

// Each cell's floor is a score that some detection in it surely has. The floors last for the whole
// unit.
typedef struct {
  Batch batch;
  __global const PairJob* jobs;  // From the batch's first.
  __global RangeState* state;
  __global Found* found;
  __global float* cell_floors;
} Screen;

// Every kernel's first parameters, and the Screen that they make.
#define SCREEN_PARAMETERS                                                         \
  Batch batch, __global const PairJob *restrict jobs, __global RangeState *state, \
      __global Found *found, __global float *cell_floors
#define SCREEN \
  { batch, jobs + batch.first_job, state, found, cell_floors }

INLINE uint fft_length(const Screen* screen) { return 1U << screen->batch.length_bits; }

INLINE Found found_at(const Screen* screen, uint type, uint job, uint bin, uint position) {
  const Found found = {type, true, screen->jobs[job].pair, bin, position, 0, 0, {0, 0}, {0, 0}};
  return found;
}

// Every nomination leaves the device through here.
INLINE void nominate(const Screen* screen, Found found) {
  const uint index = atomic_inc(&screen->state->found_count);
  if (index < screen->batch.found_capacity) screen->found[index] = found;
}

// Floats that are not negative are ordered as their bits are, and the others come below them.
// Returns what was there before.
INLINE float raise_best(__global float* best, float low) {
  return as_float(atomic_max((__global int*)best, as_int(low)));
}

// Other work-groups raise it meanwhile, so a plain read would be a race.
INLINE float read_best(__global float* best) { return raise_best(best, 0); }

// Only if the reporting rule has cells.
INLINE __global float* cell_floor(const Screen* screen, uint type, Spot spot) {
  const Batch* batch = &screen->batch;
  return screen->cell_floors + cell_of_spot(type, spot, batch->cell_times, batch->cell_time_bits,
                                            batch->cell_frequency_bits);
}

// Whether a value may still win its cell. One that surely is over `sure_score` raises the floor.
INLINE bool contends_for_cell(const Screen* screen, uint type, Spot spot, Interval value,
                              float sure_score) {
  return screen->batch.cell_times == 0 ||
         value.high >=
             raise_best(cell_floor(screen, type, spot), value.low > sure_score ? value.low : 0);
}
