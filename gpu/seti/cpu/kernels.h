// What kernels.cc offers. The first kernels work on a spectrum at a time.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/seti/cpu/pair_context.h"
#include "workunits/dsp/lanes/rows.h"

namespace chirpgrid::cpu {

void screen_autocorrelation(PairContext& pair, uint32_t spectrum, const float* lags);

// Turns over a panel of short spectra, so that each Row holds bins of one spectrum. The groups of a
// SeriesStore lie `stride` Rows apart, and `rows` is the place of the panel's first spectrum.
void store_short_spectra(const TransformTwiddles& twiddles, const Row* panel, Row* rows,
                         size_t stride);

// The remaining kernels follow bins through time.

// The bins in the lanes of a Row.
struct LaneBins {
  uint32_t first = 0;
  uint32_t step = 1;

  uint32_t operator[](uint32_t lane) const { return first + lane * step; }
};

// Sixteen bins, with a row for each spectrum. A lane whose bin is not searched repeats another
// lane, so that only nominating needs to tell them apart.
struct SeriesGroup {
  const Row* rows;
  LaneBins bins;
};

// One chunk of a group.
struct Chunk {
  std::span<const Row> rows;
  LaneBins bins;
  uint32_t index = 0;
  float error = 0;  // The largest series_error of the lanes.
  Row means{};
  Row peaks{};
};

// Threads share a long chunk's periods: each takes every count-th family, starting at index.
struct Stripe {
  uint32_t index = 0;
  uint32_t count = 1;
};

struct PulseBuffers {
  std::vector<RowOf<uint16_t>> coarse_samples;
  std::vector<RowOf<uint16_t>> coarse_profiles;
  std::vector<Row> profile;

  // The coarse folds' gates, and what they were computed for.
  std::vector<uint16_t> gates;
  const FoldTable* gates_table = nullptr;
  float gates_score = 0;
};

// Appends the group's chunks, less the silent ones. Nominates the whole pair instead if rounding
// drowns one, or one may count as silent.
void measure_chunks(PairContext& pair, SeriesGroup group, std::vector<Chunk>& chunks);

void screen_gaussians(PairContext& pair, SeriesGroup group);
void screen_triplets(PairContext& pair, const Chunk& chunk);
void screen_pulses(PairContext& pair, const Chunk& chunk, Stripe stripe, PulseBuffers& buffers);

}  // namespace chirpgrid::cpu
