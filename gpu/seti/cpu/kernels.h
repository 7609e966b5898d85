// What kernels.cc offers. The first kernels work on a spectrum at a time.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/cpu/rows.h"
#include "gpu/seti/cpu/pair_context.h"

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

struct SpectrumBuffers {
  ChirpPhases phases;
  std::vector<Row> in;
  std::vector<Row> out;
  std::vector<Row> powers;
};

// The powers of the spectra in a block of samples, end to end. They lie in buffers.powers.
float* power_spectra(const PairContext& pair, uint32_t block, SpectrumBuffers& buffers);

// The lags 0...fft_length / 2 - 1, doubled. They lie in buffers.in or buffers.out.
const float* autocorrelation(const PairContext& pair, float* powers, SpectrumBuffers& buffers);

void screen_autocorrelation(PairContext& pair, uint32_t spectrum, const float* lags);

// Nominates the spectrum's spikes, and returns its part of the trace's sum. Clears bin 0.
double screen_spectrum(PairContext& pair, uint32_t spectrum, float* powers);

// The remaining kernels follow bins through time.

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
