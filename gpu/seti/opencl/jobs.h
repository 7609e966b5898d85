// What passes between the host and the kernels. All fields have 32 bits, so both lay them out
// alike.

#ifdef __cplusplus
#pragma once

#include "gpu/seti/margins.h"

namespace chirpgrid::opencl {
#endif

enum {
  kSpareRows = 4,  // The coarse folds read this far past a chunk's end.
  kGaussianTileValues = 4096,
  kLagColumns = 16,
  kLeastLagBits = 10,  // Shorter autocorrelations are summed directly.
};

// As Nomination::Type.
enum { kWholePair, kSpike, kAutocorrelation, kGaussian, kPulse, kTriplet };

// Shared by all kernels of a range. The best signals are lower bounds, which rise as it is
// screened.
struct RangeState {
  float best_spike;
  float best_autocorrelation;
  float best_pulse;
  uint32_t found_count;  // It counts on past the capacity.
  uint32_t lost_work;    // Some other list was full.
};

// A Nomination. Only the host can score a Gaussian, so its value is its chi-square.
struct Found {
  uint32_t type;
  uint32_t may_be_reported;
  uint32_t pair;
  uint32_t bin;
  uint32_t position;
  uint32_t base_folds;
  uint32_t steps;
  Interval value;
  Interval null_chi_square;
};

// Pairs of one FFT length, screened together. Their powers are [job][spectrum][place], with each
// spectrum in the stored order of fft_shape.h.
struct Batch {
  uint32_t first_job;
  uint32_t jobs;
  uint32_t length_bits;
  uint32_t sample_bits;
  uint32_t found_capacity;
  uint32_t cell_times;  // These three are the CellGrid.
  uint32_t cell_time_bits;
  uint32_t cell_frequency_bits;
};

struct PeakJob {
  float threshold;  // Both are infinite if there is no such search.
  float known_best;
};

// A series is one chunk of one place of one job, and is numbered (job * chunks + chunk) * places +
// place.
struct ChunkJob {
  uint32_t length;  // These four are the Chunks.
  uint32_t stride;
  uint32_t count;
  uint32_t last_start;
  uint32_t counter;  // The batch counts its triplet series here, and its hits in the next.
};

// The base_folds - 1 periods whose profiles have one length are a group. A hit is a group that may
// matter in one series.
struct FoldHit {
  uint32_t series;
  uint32_t base_folds;
  uint32_t profile_length;
};

struct PulseJob {
  uint32_t hit_capacity;
  float power_cap;  // These three are the reporting rule's.
  uint32_t levels_profiles;
  uint32_t ranks_folds_by_score;
};

// The coarse folds take tiles of 2^word_bits columns, with `pitch` words from each to the next.
struct TileShape {
  uint32_t word_bits;
  uint32_t pitch;
  uint32_t parts;  // Work-groups that share a tile.
};

#ifdef __cplusplus
}  // namespace chirpgrid::opencl
#endif
