#include "workunits/dsp/filters/edge_lift.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {
namespace {

constexpr int kLiftReach = 10;  // Taps to either side. More would make a keyed carrier ring longer.
constexpr int kLiftPoints = 512;
constexpr size_t kLiftRun = 2048;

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

void EdgeLift::apply(std::vector<std::complex<float>>& samples) const {
  std::vector<std::complex<float>> padded(samples.size() + 2 * size_t{kLiftReach});
  std::ranges::copy(samples, padded.begin() + kLiftReach);
  const auto* in = reinterpret_cast<const float*>(&padded[kLiftReach]);
  auto* out = reinterpret_cast<float*>(samples.data());
  for (size_t first = 0; first < 2 * samples.size(); first += kLiftRun) {
    const size_t end = std::min(first + kLiftRun, 2 * samples.size());
    for (size_t i = first; i < end; ++i) out[i] = taps_[0] * in[i];
    for (ptrdiff_t tap = 1; tap <= kLiftReach; ++tap) {
      const float* earlier = in - 2 * tap;
      const float* later = in + 2 * tap;
      const float weight = taps_[tap];
      for (size_t i = first; i < end; ++i) out[i] += weight * (earlier[i] + later[i]);
    }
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
