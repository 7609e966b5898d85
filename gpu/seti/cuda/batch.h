// What every kernel is given. All pointers are to the card's memory.

#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "gpu/cuda/block_limits.h"
#include "gpu/seti/pair_jobs.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cuda {

// Trace sums are whole numbers of 1 / kTraceUnit, so that they do not depend on the order of
// adding.
inline constexpr float kTraceUnit = 4096;

// Shared by all kernels of a range.
struct RangeState {
  // Lower bounds of the best signals, which rise as the range is screened.
  float best_spike;
  float best_autocorrelation;
  float best_pulse;
  uint32_t nomination_count;  // It counts on past the capacity.
  uint32_t lost_work;         // Some other list was full.
};

struct RangeOutput {
  RangeState* state;
  Nomination* nominations;
  uint32_t capacity;
  int64_t* trace_sums;
  // Each cell's floor is a score that some detection in it surely has. The floors last for the
  // whole unit.
  CellGrid cells;
  float* cell_floors;
};

// Pairs of one FFT length, screened together. Arrays of powers are [job][spectrum][bin].
struct Batch {
  const PairJob* jobs;
  uint32_t job_count;
  uint32_t fft_length;
  uint32_t spectra;
  RangeOutput output;
  // The margins grow as the root of the FFT length. Those of these spectra are given this instead.
  uint32_t margin_length = fft_length;

  [[nodiscard]] CHIRPGRID_HOST_DEVICE uint32_t samples() const { return fft_length * spectra; }
};

}  // namespace chirpgrid::cuda
