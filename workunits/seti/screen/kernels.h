// What kernels.cc offers to spectra.cc.

#pragma once

#include "workunits/seti/screen/spectra.h"

namespace chirpgrid::cpu {

// The Rows from one panel's samples to the next's. The odd ones spread panels over cache sets.
inline constexpr size_t kPanelRows = 2 * (kLineLength + 9);

// The Rows that a block of so many lines takes between the passes, or as planes after them.
inline size_t matrix_rows(uint32_t lines) {
  return size_t{2} * (lines + kRowLanes) * (kLineStrips + 1);
}

void lay_out_samples(SampleView samples, ScreenSamples& out);
void make_chirp_factors(double turns_per_sample_squared, uint32_t sample_count, ChirpFactors& out);

struct BlockJob {
  const LengthScreen& length;
  const ChirpFactors& chirp;
  uint32_t block;
  Row* matrix;
  PowerRows powers;
  float gate;
  std::vector<ScreenedSpike>& spikes;
};

double screen_block(const BlockJob& job);

// For a spectrum of two panels or more. The lags are left in `matrix`.
void long_autocorrelation(const CosineTwiddles& twiddles, PowerRows powers, Row* matrix,
                          Row* planes);

}  // namespace chirpgrid::cpu
