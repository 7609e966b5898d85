#include "workunits/tones/synth/planting.h"

#include <algorithm>
#include <cmath>

#include "workunits/tones/settings.h"

namespace chirpgrid::tones {
namespace {

constexpr double kMadeUpFrequencyHz = 1420e6;

// It rounds up or down at random, since what a wide path adds to one bin is under a step.
void add_to_byte(double change, bool is_signed, std::mt19937_64& random, char& byte) {
  const double value = is_signed ? static_cast<int8_t>(byte) : static_cast<uint8_t>(byte);
  const double sum = std::floor(value + change + std::uniform_real_distribution()(random));
  byte = static_cast<char>(
      static_cast<int>(is_signed ? std::clamp(sum, -127.0, 127.0) : std::clamp(sum, 0.0, 255.0)));
}

// It keeps to rows' bins that hold noise, where a search would have found a false alarm too.
std::optional<Path> choose_path(const Plan& plan, PathMeter& meter, std::mt19937_64& random) {
  constexpr int kTries = 200;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    Path path;
    path.set_fan(random() % plan.fans().size());
    path.set_drift(random() % plan.fans()[path.fan()].drifts);
    path.set_point(random() % plan.trial_of(path.fan()).points);
    const auto is_empty = [](double value) { return std::abs(value) < 1e-7; };
    if (4 * std::ranges::count_if(meter.row_values(path), is_empty) <= plan.rows()) return path;
  }
  return std::nullopt;
}

// Adds the least that changes the row's weighted sum by so much.
void lift_row(const Plan& plan, const PathMeter::Taps& taps, size_t spectrum,
              std::complex<double> change, std::mt19937_64& random, std::string& samples) {
  double squares = 0;
  for (const auto& tap : taps.taps) squares += std::norm(tap);
  size_t at = spectrum * plan.bins() + taps.first_bin;
  for (const auto& tap : taps.taps) {
    const std::complex<double> added = change * std::conj(tap) / squares;
    if (plan.of_voltages()) add_to_byte(added.imag(), true, random, samples[2 * at + 1]);
    add_to_byte(added.real(), plan.of_voltages(), random,
                samples[plan.of_voltages() ? 2 * at : at]);
    ++at;
  }
}

}  // namespace

v1::Unit make_noise_unit(const v1::ToneSearch& search, double max_drift_hz_per_s, uint64_t seed) {
  Settings settings;
  settings.max_drift_hz_per_s = max_drift_hz_per_s;
  v1::Unit unit = make_blank_unit(search, kMadeUpFrequencyHz, settings, search.bins());
  std::string& samples = *unit.mutable_samples()->mutable_data();
  samples.resize(Plan(unit).sample_bytes());
  std::mt19937_64 random(seed);
  std::normal_distribution<double> part(0, kVoltageSteps);
  const double shape = std::max(search.powers().degrees_of_freedom() / 2, 1.0);
  std::gamma_distribution<double> power(shape);
  for (char& byte : samples) {
    const double value =
        search.has_voltages()
            ? part(random)
            : std::clamp(kPowerMean + kPowerSteps * (power(random) - shape) / std::sqrt(shape), 0.0,
                         255.0);
    byte = static_cast<char>(std::lround(value));
  }
  return unit;
}

std::optional<Path> plant_path(const Plan& plan, double excess, std::mt19937_64& random,
                               std::string& samples) {
  constexpr int kMostRounds = 8;
  PathMeter meter(plan, samples);
  std::optional<Path> path = choose_path(plan, meter, random);
  if (!path) return std::nullopt;
  const double wanted = excess * plan.trial_of(path->fan()).threshold;
  for (int round = 0; round < kMostRounds; ++round) {
    path->set_sum(meter.sum(*path));
    if (path->sum() >= wanted) return path;
    const double aim = 1.02 * wanted;
    for (int32_t row = 0; row < plan.rows(); ++row) {
      const PathMeter::Taps taps = meter.taps_of(*path, row);
      for (int32_t polarisation = 0; polarisation < plan.polarisations(); ++polarisation) {
        const std::complex<double> change =
            plan.of_voltages()
                ? meter.weighted_sum(taps, row, polarisation) * (std::sqrt(aim / path->sum()) - 1)
                : (aim - path->sum()) / plan.rows();
        lift_row(plan, taps, size_t{1} * row * plan.polarisations() + polarisation, change, random,
                 samples);
      }
    }
  }
  return std::nullopt;
}

}  // namespace chirpgrid::tones
