#include "workunits/dsp/clean/flatten.h"

#include <cmath>

#include "workunits/dsp/clean/floor_humps.h"
#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {
namespace {

// Whitening measures coarsely, and mends only gentle slopes.
constexpr double kSteepRange = 1.5;
constexpr double kFloorSigmas = 4.5;
constexpr double kFineFloorHz = 100;  // The floor at one frequency is worth about so much noise.
constexpr float kRingingRange = 1000;
constexpr int64_t kCliffBins = 16;
constexpr int64_t kHumpPoints = 256;
constexpr int64_t kBroadShapePoints = 16;  // To either side.

// As a factor: the most by which the floor of even noise is wrong.
double floor_doubt(const Band& band) {
  const double powers =
      std::min(band.per_sample(kFineFloorHz), 0.08) * static_cast<double>(band.size());
  return std::exp(kFloorSigmas / std::sqrt(powers));
}

// The floor without the shape of the band's filter, over its median. Beyond the filter's edges it
// stays as it is at them.
std::vector<float> floor_shape(const Band& band, const NoiseMap& noise) {
  const auto bins = static_cast<double>(noise.floor.size());
  std::vector<float> shape;
  for (double bin = 0; bin < bins; ++bin) {
    const double frequency = band.within_filter(bin / bins - (2 * bin > bins ? 1 : 0));
    shape.push_back(static_cast<float>(noise.floor_at(frequency) / band.response_at(frequency)));
  }
  std::vector<float> sorted = shape;
  const float usual = median_of(sorted);
  for (float& value : shape) value /= usual;
  return shape;
}

// In power. The floor's own errors would be printed on the noise, so a broader one serves wherever
// it could be the truth. What lies under the least noise stays there, for whitening to cover.
std::vector<float> evening_gains(const Band& band, const NoiseMap& noise) {
  std::vector<float> gains = floor_shape(band, noise);
  const std::vector<float> thinned = thinned_out(gains, kHumpPoints);
  const std::vector<float> broad =
      circular_medians(thinned, kBroadShapePoints * std::ssize(thinned) / kHumpPoints);
  const double doubt = std::pow(floor_doubt(band), 0.6);
  for (size_t bin = 0; bin < gains.size(); ++bin) {
    const float wide = broad[bin * broad.size() / gains.size()];
    gains[bin] = 1 / (std::max(gains[bin] / wide, wide / gains[bin]) < doubt ? wide : gains[bin]);
    if (noise.floor[bin] <= 1.01 * band.least_noise) gains[bin] = std::min(gains[bin], 1.0F);
  }
  return gains;
}

// A model of a carrier jumps more sharply than anything that came through the receiver's filter.
// So there are bins to which subtracting it added more than it took.
std::vector<float> shares_to_restore(const Original& original, const Spectrogram& screen) {
  std::vector<float> shares = screen.mean_powers();
  for (size_t bin = 0; bin < shares.size(); ++bin) {
    shares[bin] = std::clamp(shares[bin] / original.mean_powers[bin] - 1.2F, 0.0F, 1.0F);
  }
  return circular_medians(shares, 3);
}

void restore(std::span<const Sample> original, std::span<const float> shares,
             std::span<Sample> spectrum) {
  if (std::ranges::max(shares) == 0) return;
  const std::vector<Sample> recorded = padded_spectrum(original, 1);
  const size_t finer = spectrum.size() / shares.size();
  for (size_t i = 0; i < spectrum.size(); ++i) {
    const float share = std::lerp(shares[i / finer], shares[(i / finer + 1) % shares.size()],
                                  static_cast<float>(i % finer) / static_cast<float>(finer));
    spectrum[i] = (1 - share) * spectrum[i] + share * recorded[i];
  }
}

// Slopes are even in decibels.
void apply_gains(std::span<const float> gains, std::span<Sample> spectrum) {
  const size_t finer = spectrum.size() / gains.size();
  for (size_t bin = 0; bin < gains.size(); ++bin) {
    const double step = std::pow(1.0 * gains[(bin + 1) % gains.size()] / gains[bin],
                                 0.5 / static_cast<double>(finer));
    double gain = std::sqrt(gains[bin]) / static_cast<double>(spectrum.size());
    for (Sample& value : spectrum.subspan(bin * finer, finer)) {
      value *= static_cast<float>(gain);
      gain *= step;
    }
  }
}

// The band's ends are edges of all that is in it, and their splatter has been raised too.
void blank_ends(Band& band, int64_t count, BlindMap& blind) {
  for (const int64_t first : {int64_t{0}, band.size() - count}) {
    band.gaps.push_back({first, count});
    blind.add({static_cast<double>(first), static_cast<double>(first + count), -0.5, 0.5}, 1);
  }
  band.gaps = joined_ranges(std::move(band.gaps));
}

}  // namespace

bool Flattening::is_at_a_cliff(double frequency) const {
  const int64_t bins = std::ssize(gains);
  const auto gain_beside = [&](int64_t offset) {
    return gains[(std::llround(frequency * static_cast<double>(bins)) + offset) & (bins - 1)];
  };
  const float low = std::min(gain_beside(-kCliffBins), gain_beside(kCliffBins));
  return gain_beside(0) > kRingingRange * low;
}

bool is_steep(const Band& band, const NoiseMap& noise) {
  const auto [lowest, highest] = std::ranges::minmax(floor_shape(band, noise));
  return std::max(highest, 1 / lowest) > std::max(kSteepRange, floor_doubt(band));
}

Flattening flatten(Band& band, const Original& original, const Spectrogram& screen,
                   BlindMap& blind) {
  const std::vector<float> restored = shares_to_restore(original, screen);
  NoiseMap noise = screen.noise();
  for (size_t bin = 0; bin < restored.size(); ++bin) {
    if (restored[bin] > 0) noise.floor[bin] = std::min(noise.floor[bin], original.floor[bin]);
  }
  const std::vector<Patch> humps =
      floor_humps(band, thinned_out(floor_shape(band, noise), kHumpPoints), blind);
  std::vector<Sample> spectrum = padded_spectrum(band.samples, 1);
  restore(original.samples, restored, spectrum);
  const std::vector<float> gains = evening_gains(band, noise);
  apply_gains(gains, spectrum);
  std::vector<Sample> filtered(spectrum.size());
  fourier_transform(spectrum, ExponentSign::kPositive, filtered);
  std::copy_n(filtered.begin(), band.size(), band.samples.begin());

  if (const auto [low, high] = std::ranges::minmax(gains); high > kRingingRange * low) {
    blank_ends(band, std::min(screen.length(), band.size() / 64), blind);
  }
  band.zero_gaps();
  return {humps, gains};
}

}  // namespace chirpgrid::clean
