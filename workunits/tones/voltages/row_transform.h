// From a row of one band's samples to its own bins, as a unit holds them.

#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "workunits/dsp/fftw_plan.h"
#include "workunits/tones/voltages/row_layout.h"

namespace chirpgrid::tones {

// For one thread at a time. The layout must outlive it.
class RowTransform {
 public:
  explicit RowTransform(const RowLayout& layout);

  // Must come before that band's rows.
  void choose_band(int band);
  // Begins the row that starts at this frame. What no piece fills is zero.
  void start_row(int64_t first_frame);
  // `bytes` are a band's unit's, from its sample `unit_sample` on, which is the stream's `frame`.
  void add_piece(std::string_view bytes, int64_t unit_sample, int64_t frame);
  // Writes two bytes for each of the band's own bins, and returns RowLayout::recorded_share. If
  // that is 0, it writes nothing.
  float finish_row(std::span<char> bytes);

 private:
  const RowLayout& layout_;
  std::optional<FftwPlan<float>> plan_;  // Unless the length is a power of two.
  int band_ = 0;
  int64_t first_frame_ = 0;
  int64_t recorded_frames_ = 0;
  std::vector<std::complex<float>> phasors_;
  std::vector<std::complex<float>> series_;
  std::vector<std::complex<float>> bins_;
};

// Polarised noise and crosstalk are the same in both polarisations, and would count twice in a sum.
// This takes from one finished row what it clearly shares with another's.
void decorrelate(std::span<const char> other, std::span<char> row);

}  // namespace chirpgrid::tones
