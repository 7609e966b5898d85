// A pair's spectra in float32, with the trace and the spikes. The CPU engine and the audit share
// them, and gpu/seti/margins.h bounds their error.
//
// They are made a block at a time, which is one long spectrum or a panel of short ones. The powers
// of each panel come as 256 Rows, in the order in which the transform leaves them:
//
//   FFT length     a Row holds                          a lane holds
//   4096 and up    16 neighbouring bins                 every (length / 256)-th bin
//   512 to 2048    2 to 8 neighbours of each spectrum   the same
//   8 to 256       one bin of 16 spectra                whole spectra, end to end

#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/lanes/rows.h"
#include "workunits/dsp/samples.h"
#include "workunits/seti/screen/twiddles.h"

namespace chirpgrid::cpu {

// A power of two of panels, laid out for the instruction set that is in use.
struct ScreenSamples {
  explicit ScreenSamples(SampleView samples);

  uint32_t count;
  LargeVector<Row> panels;
  std::vector<float>
      energies;  // Of each run of kMinFftLength samples, then of twice that, and so on.
};

struct SpectrumBin {
  uint32_t spectrum;
  uint32_t bin;
};

// What all units share for one FFT length.
struct SpectrumLayout {
  explicit SpectrumLayout(size_t fft_length);

  // Panels count from the unit's first.
  [[nodiscard]] SpectrumBin bin_at(uint32_t panel, uint32_t row, uint32_t lane) const;

  TransformTwiddles twiddles;
  // A word for each 32 rows, from its top bit down. A bit is set where the trace's term is
  // negative.
  std::vector<RowOf<uint32_t>> trace_signs;
};

// What the pairs of one FFT length share. The samples must outlive it.
struct LengthScreen {
  LengthScreen(const ScreenSamples& unit_samples, uint32_t length);

  [[nodiscard]] uint32_t block_panels() const { return layout->twiddles.block_lines / kRowLanes; }
  [[nodiscard]] uint32_t blocks() const { return samples->count / kPanelLength / block_panels(); }

  const ScreenSamples* samples;
  uint32_t fft_length;
  const SpectrumLayout* layout;
  std::vector<Row>
      means;  // The mean power of each lane's spectrum, for each run of line_bins rows.
};

// Where a block's powers go.
struct PowerRows {
  Row* rows;
  size_t panel_stride;
  size_t row_stride;

  [[nodiscard]] Row& at(size_t panel, size_t row) const {
    return rows[panel * panel_stride + row * row_stride];
  }
};

struct ScreenedSpike : SpectrumBin {
  float power;  // Over its spectrum's mean.
};

// De-chirping turns the sample at (panel, line, column) by the product of three factors, which
// lack the column, the line and the panel in turn. Tables of them take a fourteenth of the sines.
struct ChirpFactors {
  std::vector<ComplexRow> of_lines;   // For each panel.
  std::vector<ComplexRow> of_panels;  // For each panel and column.
  std::vector<ComplexRow>
      of_places;  // For each line and column, laid out as a panel's samples are.
};

// For one thread. It keeps its buffers from pair to pair.
class PairSpectra {
 public:
  // `length` must outlive the pair.
  void start(const LengthScreen& length, double turns_per_sample_squared);

  // Returns the block's part of the trace's sum. It appends each bin but 0 whose power over its
  // spectrum's mean is `gate` or more.
  double screen_block(uint32_t block, PowerRows powers, float gate,
                      std::vector<ScreenedSpike>& spikes);

  // The lags 0...fft_length / 2 - 1, doubled, of a spectrum that counts from its block's first.
  // They hold until the next call of either method.
  const float* autocorrelation(PowerRows powers, uint32_t spectrum);

 private:
  const float* short_autocorrelation(PowerRows powers, uint32_t spectrum);

  const LengthScreen* length_ = nullptr;
  ChirpFactors chirp_;
  LargeVector<Row> matrix_;
  LargeVector<Row> planes_;
};

}  // namespace chirpgrid::cpu
