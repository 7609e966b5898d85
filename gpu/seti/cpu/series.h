// The kernels that follow bins through time.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gpu/cpu/rows.h"
#include "gpu/seti/cpu/pair_context.h"

namespace chirpgrid::cpu {

// Sixteen neighbouring bins, with a row for each spectrum. A lane whose bin is not searched repeats
// another lane, so that only nominating needs to tell them apart.
struct SeriesGroup {
  const Row* rows;
  uint32_t first_bin;
};

// One chunk of a group.
struct Chunk {
  std::span<const Row> rows;
  uint32_t first_bin = 0;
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
