#include "workunits/split/whitening.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {
namespace {

// A receiver's stop band is raised no further: it holds nothing, and its slopes are too steep.
constexpr double kDeepestFloor = 1.0 / 300;
// Of the band's power. Under it lie the survey's own leakage and the packets' rounding.
constexpr double kLeastNoiseShare = 1e-5;

// From 1 at 0 and below, smoothly to 0 at 1 and above.
double fade_out(double position) {
  if (position <= 0) return 1;
  return position < 1 ? (1 + std::cos(std::numbers::pi * position)) / 2 : 0;
}

double usable_gain(FrequencyRange usable, double frequency) {
  if (frequency >= usable.low_hz && frequency <= usable.high_hz) return 1;
  const auto distance = [&](double edge) {  // The band is a circle.
    const double straight = std::abs(frequency - edge);
    return std::min(straight, std::abs(1 - straight));
  };
  const double outside = std::min(distance(usable.low_hz), distance(usable.high_hz));
  return fade_out(outside / kFadeWidth);
}

// By bin of the survey: the gain in power that brings the noise to 1, or as near as it may come.
std::vector<double> flattening_gains(const NoiseSurvey& survey, double least_noise_power) {
  std::vector<float> floor = survey.floor;
  const double least = std::max({kDeepestFloor * clean::median_of(floor),
                                 kLeastNoiseShare * survey.mean_power, least_noise_power, 1e-20});
  std::vector<double> gains;
  gains.reserve(floor.size());
  for (const float power : survey.floor) gains.push_back(1 / std::max<double>(power, least));
  return gains;
}

}  // namespace

Whitening plan_whitening(const NoiseSurvey& survey, std::span<const float> filter_gains,
                         const WhiteningLimits& limits) {
  const std::vector<double> flattening = flattening_gains(survey, limits.least_noise_power);
  const auto bins = static_cast<int>(flattening.size());
  Whitening whitening;
  const auto points = static_cast<int>(filter_gains.size());
  whitening.gains.resize(points);
  whitening.fills.resize(points);
  const int points_a_bin = points / bins;
  const double bins_a_point = 1.0 / points_a_bin;
  const double point_width = 1.0 / points;
  for (int bin = 0; bin < bins; ++bin) {
    const int next = (bin + 1) % bins;
    // Slopes are even in decibels.
    const double step = std::pow(flattening[next] / flattening[bin], 0.5 / points_a_bin);
    double flat = std::sqrt(flattening[bin]);
    const double noise = survey.floor[bin] * flattening[bin];
    const double noise_rise = survey.floor[next] * flattening[next] - noise;
    for (int i = 0; i < points_a_bin; ++i, flat *= step) {
      const int point = bin * points_a_bin + i;
      const double between = i * bins_a_point;
      const double kept = usable_gain(limits.usable, point * point_width - 0.5);
      const auto missing = static_cast<float>(1 - kept * kept * (noise + between * noise_rise));
      whitening.gains[point] = kept > 0 ? static_cast<float>(kept * flat) / filter_gains[point] : 0;
      whitening.fills[point] = std::sqrt(std::max(missing, 0.0F));
    }
  }
  return whitening;
}

}  // namespace chirpgrid
