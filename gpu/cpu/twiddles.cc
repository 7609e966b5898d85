#include "gpu/cpu/twiddles.h"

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

// The kernels always begin with a pass of radix 4.
LaneFft plan_of(uint32_t length) {
  return length == 16 ? LaneFft(16, {4}) : LaneFft(static_cast<int>(length), {4, 8, 16});
}

}  // namespace

TransformTwiddles::TransformTwiddles(uint32_t length)
    : lines(length / kLineLength),
      down_columns(plan_of(lines)),
      along_lines(plan_of(kLineLength)),
      place_of_line(lines),
      crossings(lines / kRowLanes) {
  for (uint32_t column = 0; column < kLineLength; ++column) {
    bin_at_place[along_lines.places()[(kLineLength - column) % kLineLength]] = lines * column;
  }
  for (uint32_t line = 0; line < lines; ++line) {
    place_of_line[line] = down_columns.places()[(lines - line) % lines];
    Crossing& crossing = crossings[line / kRowLanes];
    const double turns_a_column = static_cast<double>(line) / length;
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
