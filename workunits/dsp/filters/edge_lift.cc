#include "workunits/dsp/filters/edge_lift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid {
namespace {

constexpr int kLiftReach = 10;  // Taps to either side. More would make a keyed carrier ring longer.
constexpr int kLiftPoints = 512;

double frequency_of_point(int point, int points) { return 1.0 * point / points - 0.5; }

}  // namespace

// The transform of the wanted gains, under a Hann window.
EdgeLift::EdgeLift() : taps_(kLiftReach + 1) {
  const std::vector<float> gains = band_filter_gains(kLiftPoints);
  const float at_edge = gains[std::lround((0.5 + kUsableHalfWidth) * kLiftPoints)];
  for (int tap = 0; tap <= kLiftReach; ++tap) {
    double sum = 0;
    for (int point = 0; point < kLiftPoints; ++point) {
      sum += std::cos(2 * std::numbers::pi * frequency_of_point(point, kLiftPoints) * tap) /
             std::max(gains[point], at_edge);
    }
    const double window = std::pow(std::cos(std::numbers::pi * tap / (2 * kLiftReach + 2)), 2);
    taps_[tap] = static_cast<float>(sum / kLiftPoints * window);
  }
}

CHIRPGRID_WIDE_VECTORS void EdgeLift::apply(std::vector<std::complex<float>>& samples) const {
  std::vector<std::complex<float>> padded(samples.size() + 2 * size_t{kLiftReach});
  std::ranges::copy(samples, padded.begin() + kLiftReach);
  const auto* __restrict in = reinterpret_cast<const float*>(&padded[kLiftReach]);
  auto* __restrict out = reinterpret_cast<float*>(samples.data());
  std::array<float, kLiftReach + 1> taps{};
  std::ranges::copy(taps_, taps.begin());
  for (ptrdiff_t i = 0; i < 2 * std::ssize(samples); ++i) {
    float sum = taps[0] * in[i];
    for (ptrdiff_t tap = 1; tap <= kLiftReach; ++tap)
      sum += taps[tap] * (in[i - 2 * tap] + in[i + 2 * tap]);
    out[i] = sum;
  }
}

std::vector<float> EdgeLift::band_gains(int points) const {
  std::vector<float> gains = band_filter_gains(points);
  for (int point = 0; point < points; ++point) {
    double lift = taps_[0];
    for (int tap = 1; tap <= kLiftReach; ++tap) {
      lift +=
          2 * taps_[tap] * std::cos(2 * std::numbers::pi * frequency_of_point(point, points) * tap);
    }
    gains[point] *= static_cast<float>(lift);
  }
  return gains;
}

}  // namespace chirpgrid
