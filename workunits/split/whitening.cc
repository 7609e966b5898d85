#include "workunits/split/whitening.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "workunits/split/band_filter.h"

namespace chirpgrid {
namespace {

// A receiver's stop band is raised no further: it holds nothing, and its slopes are too steep.
constexpr double kDeepestFloor = 1.0 / 300;
// Of the band's power. Under it lie the survey's own leakage and the packets' rounding.
constexpr double kLeastNoiseShare = 1e-5;
// In units of the whole band's noise. A stronger carrier would raise each spectrum's mean, and so
// hide what is weak anywhere in the band.
constexpr double kTolerableCarrier = 0.5;
constexpr double kDeepestNotch = 1e-4;
constexpr int kLeastBinsForNotch = 128;
constexpr double kNotchSlopeBins = 6;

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
  const double least = std::max({kDeepestFloor * median_of(floor),
                                 kLeastNoiseShare * survey.mean_power, least_noise_power, 1e-20});
  std::vector<double> gains;
  gains.reserve(floor.size());
  for (const float power : survey.floor) gains.push_back(1 / std::max<double>(power, least));
  return gains;
}

struct Notch {
  int bin = 0;
  double depth = 1;  // In power.
};

// For the strongest steady line, which stays the strongest thing in the band. `weights` turn a
// bin's power into units of the whole band's noise.
Notch choose_notch(const NoiseSurvey& survey, const std::vector<double>& weights) {
  const auto bins = static_cast<int>(weights.size());
  const auto excess = [&](const std::vector<float>& spectrum, int first, int end) {
    double sum = 0;
    for (int bin = std::max(first, 0); bin < std::min(end, bins); ++bin) {
      sum += (spectrum[bin] - survey.floor[bin]) * weights[bin];
    }
    return sum;
  };
  int line = 0;
  for (int bin = 0; bin < bins; ++bin) {
    if (excess(survey.steady, bin, bin + 1) > excess(survey.steady, line, line + 1)) line = bin;
  }
  const int first = line - kSurveyLobeBins;
  const int end = line + kSurveyLobeBins + 1;
  const double power = excess(survey.steady, first, end);
  if (bins < kLeastBinsForNotch || power <= kTolerableCarrier) return {};

  double left = kTolerableCarrier * std::pow(power / kTolerableCarrier, 0.125);
  for (const std::vector<float>& stretch : survey.stretches) {
    if (stretch.empty()) continue;
    left = std::max(left, 2 * (excess(stretch, 0, first) + excess(stretch, end, bins)));
  }
  return {line, std::clamp(left / power, kDeepestNotch, 1.0)};
}

// Steady noise keeps a gain of exactly 1, since any other would put sidebands on its carriers.
float steadying_gain(const NoiseSurvey& survey, const std::vector<float>& stretch,
                     const std::vector<double>& gains) {
  if (stretch.empty()) return 1;
  const double bias = median_of_mean(survey.spectra_a_stretch);
  std::vector<float> levels;
  for (int bin = survey.first_bin; bin < survey.end_bin; bin += 2) {  // Neighbours are much alike.
    levels.push_back(
        static_cast<float>(1 + (stretch[bin] / bias - survey.floor[bin]) * gains[bin]));
  }
  const double level = std::max<double>(median_of(levels), 0.1);
  const double scatter = 1.5 / std::sqrt(survey.spectra_a_stretch * std::ssize(levels));
  const double steady = std::clamp(level, 1 / (1 + 4 * scatter), 1 + 4 * scatter);
  return static_cast<float>(std::sqrt(steady / level));
}

}  // namespace

Whitening plan_whitening(const NoiseSurvey& survey, std::span<const float> filter_gains,
                         const WhiteningLimits& limits) {
  const std::vector<double> flattening = flattening_gains(survey, limits.least_noise_power);
  const auto bins = static_cast<int>(flattening.size());
  std::vector<double> weights(bins);
  for (int bin = 0; bin < bins; ++bin) {
    weights[bin] =
        flattening[bin] * std::pow(usable_gain(limits.usable, 1.0 * bin / bins - 0.5), 2) / bins;
  }
  const Notch notch = choose_notch(survey, weights);

  Whitening whitening;
  whitening.tames_a_carrier = notch.depth < 1;
  for (const std::vector<float>& stretch : survey.stretches) {
    whitening.stretch_gains.push_back(steadying_gain(survey, stretch, flattening));
  }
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
      double kept = usable_gain(limits.usable, point * point_width - 0.5);
      const double from_flat = std::abs(bin + between - notch.bin) - kSurveyLobeBins;
      if (whitening.tames_a_carrier && from_flat < kNotchSlopeBins) {
        kept *= std::pow(notch.depth, fade_out(from_flat / kNotchSlopeBins) / 2);
      }
      const auto missing = static_cast<float>(1 - kept * kept * (noise + between * noise_rise));
      whitening.gains[point] = kept > 0 ? static_cast<float>(kept * flat) / filter_gains[point] : 0;
      whitening.fills[point] = std::sqrt(std::max(missing, 0.0F));
    }
  }
  return whitening;
}

}  // namespace chirpgrid
