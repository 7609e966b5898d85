// The kernels that work on a spectrum at a time.

#pragma once

#include <cstdint>
#include <vector>

#include <array>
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

}  // namespace chirpgrid::cpu
