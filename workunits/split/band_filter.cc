#include "workunits/split/band_filter.h"

#include <cmath>
#include <numbers>

namespace chirpgrid {
namespace {

// The power series of I0 is many times faster than std::cyl_bessel_i, and there can be millions of
// taps.
double kaiser_window(double position) {
  constexpr double kBeta = 0.1102 * (130 - 8.7);
  const double quarter_square = kBeta * kBeta * (1 - position * position) / 4;
  double sum = 1;
  double term = 1;
  for (int k = 1; k < 32; ++k) sum += term *= quarter_square * (1.0 / (k * k));
  return sum;
}

}  // namespace

std::vector<float> band_filter_taps(int decimation) {
  constexpr double kCutoff = 0.43;
  const int middle = kFilterFrames / 2 * decimation;
  const double gain = 2 * kCutoff / decimation / kaiser_window(0);
  std::vector<float> taps(2 * middle + 1);
  for (int i = 0; i <= middle; ++i) {
    const double angle = 2 * std::numbers::pi * kCutoff * i / decimation;
    const double sinc = i == 0 ? 1 : std::sin(angle) / angle;
    taps[middle + i] = taps[middle - i] =
        static_cast<float>(gain * sinc * kaiser_window(1.0 * i / middle));
  }
  return taps;
}

std::vector<float> band_filter_gains(int points) {
  // Within the band the response is the same at any decimation.
  const std::vector<float> taps = band_filter_taps(2);
  std::vector<float> gains(points);
  for (int point = 0; point < points; ++point) {
    const double angle = std::numbers::pi * (1.0 * point / points - 0.5);
    double gain = taps[kFilterFrames];
    for (int i = 1; i <= kFilterFrames; ++i) {
      gain += 2 * taps[kFilterFrames + i] * std::cos(angle * i);
    }
    gains[point] = static_cast<float>(gain);
  }
  return gains;
}

}  // namespace chirpgrid
