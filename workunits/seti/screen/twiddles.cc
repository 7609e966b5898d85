#include "workunits/seti/screen/twiddles.h"

#include <algorithm>
#include <numbers>

namespace chirpgrid::cpu {
namespace {

std::complex<float> turned(double turns) {
  return std::complex<float>(std::polar(1.0, 2 * std::numbers::pi * turns));
}

void set_lane(ComplexRow& row, uint32_t lane, double turns) {
  const std::complex<float> value = turned(turns);
  row.real[lane] = value.real();
  row.imag[lane] = value.imag();
}

// The kernels begin a column of a panel's lines or more with a pass of radix 4.
LaneFft column_plan(uint32_t lines) {
  return lines == kRowLanes ? LaneFft(kRowLanes, {4})
                            : LaneFft(static_cast<int>(lines), {4, 8, 16, 2});
}

// Where a run of transforms leaves its `index`-th bin, if they are to turn counterclockwise.
uint32_t place_in_runs(const LaneFft& plan, uint32_t index) {
  const auto length = static_cast<uint32_t>(plan.places().size());
  const uint32_t bin = index % length;
  return index - bin + plan.places()[(length - bin) % length];
}

}  // namespace

TransformTwiddles::TransformTwiddles(uint32_t length)
    : lines(std::max(length / kLineLength, 1U)),
      line_bins(length / lines),
      block_lines(std::max(lines, kRowLanes)),
      down_columns(column_plan(lines)),
      along_lines(static_cast<int>(line_bins), {4, 8, 16}),
      place_of_line(block_lines),
      crossings(block_lines / kRowLanes) {
  for (uint32_t row = 0; row < kLineLength; ++row)
    place_of_row[row] = place_in_runs(along_lines, row);
  for (uint32_t line = 0; line < block_lines; ++line) {
    place_of_line[line] = place_in_runs(down_columns, line);
    Crossing& crossing = crossings[line / kRowLanes];
    const double turns_a_column = static_cast<double>(line % lines) / length;
    for (uint32_t i = 0; i < kRowLanes; ++i) {
      set_lane(crossing.fine[i], line % kRowLanes, turns_a_column * i);
    }
    for (uint32_t i = 0; i < kLineStrips; ++i) {
      set_lane(crossing.coarse[i], line % kRowLanes, turns_a_column * i * kRowLanes);
    }
  }
}

LagTwiddles::LagTwiddles(double turns_a_lag, uint32_t lags) {
  for (uint32_t lag = 0; lag < kLineLength; ++lag) {
    set_lane(fine[lag / kRowLanes], lag % kRowLanes, turns_a_lag * lag);
  }
  for (uint32_t lag = 0; lag < lags; lag += kLineLength)
    coarse.push_back(turned(turns_a_lag * lag));
}

}  // namespace chirpgrid::cpu
