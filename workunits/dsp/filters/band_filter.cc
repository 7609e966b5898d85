#include "workunits/dsp/filters/band_filter.h"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace chirpgrid {
namespace {

// At each multiple of 1 / kFilterFrames of the band's rate, and 0 at all further ones. They come
// from tests/workunits/split/design_band_filter.py.
// clang-format off
constexpr std::array kGains{
    1.0, 0.9937217551, 0.9909451208, 0.9844572812,
    0.9746894094, 0.9702132043, 0.9381754001, 0.9252190932,
    0.8641112023, 0.5777672537, 0.2208875471, 0.03974194223,
    0.002321808782, 1.008162853e-05, -5.549920358e-08, -1.08206303e-07};
// clang-format on

// The sum of gain k times cos(k angle), over k of both signs. There can be millions of taps, and
// Clenshaw's recurrence needs only one cosine.
double cosine_series(double angle) {
  const double twice_cosine = 2 * std::cos(angle);
  double sum = 0;
  double sum_before = 0;
  for (size_t k = kGains.size() - 1; k > 0; --k) {
    sum_before = std::exchange(sum, kGains[k] + twice_cosine * sum - sum_before);
  }
  return kGains[0] + twice_cosine * sum - 2 * sum_before;
}

}  // namespace

std::vector<float> band_filter_taps(int decimation) {
  const int middle = kFilterFrames / 2 * decimation;
  std::vector<float> taps(2 * middle + 1);
  for (int i = 0; i <= middle; ++i) {
    taps[middle + i] = taps[middle - i] =
        static_cast<float>(cosine_series(std::numbers::pi * i / middle) / (2 * middle));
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
