#include "workunits/seti/synth/test_unit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "workunits/formats/unit_samples.h"
#include "workunits/seti/synth/test_signal.h"

namespace chirpgrid {
namespace {

// Quantising and smoothing change a signal in ways that are easier to measure than to foresee. So
// each round measures the signals in the samples as a client will get them, and corrects them.
constexpr int kLeastRoundsAtOnePlace = 2;
constexpr int kMostRoundsAtOnePlace = 5;
constexpr int kMostRounds = 4 * kMostRoundsAtOnePlace;
// For a signal that is as strong as it should be and yet no detection, as a Gaussian can be.
constexpr double kMarginStep = 1.08;

struct Planting {
  TestSignal signal;
  int rounds = 0;
  std::optional<v1::SetiRecord> found = std::nullopt;

  [[nodiscard]] bool is_done() const { return found && rounds >= kLeastRoundsAtOnePlace; }
};

void correct(Planting& planting, const PreparedUnit& unit, std::mt19937_64& random) {
  if (planting.rounds == kMostRoundsAtOnePlace) {
    planting = {TestSignal(unit.plan, planting.signal.type(), random)};
  } else if (planting.rounds >= kLeastRoundsAtOnePlace) {
    planting.signal.raise_margin(kMarginStep);
  }
  planting.signal.correct(unit);
  ++planting.rounds;
}

constexpr uint32_t kValuesInLevel = 1024;

// The value that this share of a standard normal distribution lies under.
double normal_quantile(double share) {
  double low = -8;
  double high = 8;
  for (int step = 0; step < 24; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(-middle / std::numbers::sqrt2) / 2 < share ? low : high) = middle;
  }
  return low;
}

// Equally likely ones, for normal noise.
std::vector<float> values_rounded_to(int level, double variance) {
  const double slope = level == 0 ? 0 : std::clamp(-level / variance, -2.0, 2.0);
  std::vector<float> values(kValuesInLevel);
  for (uint32_t i = 0; i < kValuesInLevel; ++i) {
    const double share = (i + 0.5) / kValuesInLevel;
    const double place = level == 0 ? share : std::log1p(share * std::expm1(slope)) / slope;
    values[i] = static_cast<float>(level - 0.5 + place);
  }
  return values;
}

}  // namespace

std::vector<v1::Detection::Type> plantable_types(const Plan& plan) {
  std::vector<v1::Detection::Type> types{v1::Detection::SPIKE, v1::Detection::AUTOCORRELATION,
                                         v1::Detection::GAUSSIAN, v1::Detection::PULSE,
                                         v1::Detection::TRIPLET};
  std::erase_if(types, [&](auto type) { return pairs_to_plant_at(plan, type).empty(); });
  return types;
}

TestSamples make_test_samples(const v1::Unit& unit, std::span<const v1::Detection::Type> types,
                              uint64_t seed) {
  std::mt19937_64 random(seed);
  PreparedUnit prepared = prepare_unit(unit);
  const DitheredSamples dithered(unit.samples(), random);
  std::vector<Planting> plantings;
  for (const v1::Detection::Type type : types) {
    plantings.push_back({TestSignal(prepared.plan, type, random)});
  }

  v1::Samples samples = unit.samples();
  for (int round = 0; round < kMostRounds && !std::ranges::all_of(plantings, &Planting::is_done);
       ++round) {
    std::vector<std::complex<float>> sum(samples.count());
    for (Planting& planting : plantings) {
      if (!planting.is_done()) correct(planting, prepared, random);
      planting.signal.add_to(sum);
    }
    samples.set_data(dithered.with(sum));
    prepared.samples = decode_samples(samples);
    smooth_baseline(unit.narrowband(), prepared.samples.values());
    for (Planting& planting : plantings) planting.found = planting.signal.detection(prepared);
  }

  TestSamples test{.data = std::move(*samples.mutable_data()), .planted = {}};
  for (const Planting& planting : plantings) {
    if (planting.found) *test.planted.add_detections() = *planting.found;
  }
  auto& detections = *test.planted.mutable_detections();
  std::sort(detections.begin(), detections.end(), found_before);
  return test;
}

DitheredSamples::DitheredSamples(const v1::Samples& samples, std::mt19937_64& random)
    : encoding_(samples.encoding()) {
  const std::vector<uint8_t> levels = unpack_levels(samples);
  parts_.reserve(levels.size());
  if (encoding_ == v1::Samples::COMPLEX_INT8) {
    undo_rounding(levels, random);
  } else {
    undo_coarse_levels(levels, random);
  }
}

// Within a step, the normal density falls away from zero as an exponential does. Were all values as
// likely, a signal would add far more than its own power, and so raise the noise where it lies.
void DitheredSamples::undo_rounding(const std::vector<uint8_t>& levels, std::mt19937_64& random) {
  double energy = 0;
  for (const uint8_t level : levels)
    energy += static_cast<int8_t>(level) * static_cast<int8_t>(level);
  const double variance = energy / static_cast<double>(levels.size());
  std::array<std::vector<float>, 256> values;
  for (const uint8_t level : levels) {
    if (values[level].empty())
      values[level] = values_rounded_to(static_cast<int8_t>(level), variance);
    parts_.push_back(values[level][random() % kValuesInLevel]);
  }
  gain_ = static_cast<float>(std::sqrt(2 * variance));
}

// The noise was normal, so the levels' counts tell where the thresholds lay.
void DitheredSamples::undo_coarse_levels(const std::vector<uint8_t>& levels,
                                         std::mt19937_64& random) {
  std::vector<double> counts(size_t{1} << bits_of_part(encoding_));
  for (const uint8_t level : levels) ++counts[level];
  const auto total = static_cast<double>(levels.size());
  std::vector<float> values;
  double below = 0;
  for (const double count : counts) {
    if (!values.empty()) thresholds_.push_back(static_cast<float>(normal_quantile(below / total)));
    for (uint32_t i = 0; i < kValuesInLevel; ++i) {
      const double share = (below + count * (i + 0.5) / kValuesInLevel) / total;
      values.push_back(static_cast<float>(normal_quantile(share)));
    }
    below += count;
  }
  for (const uint8_t level : levels) {
    parts_.push_back(values[size_t{level} * kValuesInLevel + random() % kValuesInLevel]);
  }
  gain_ = static_cast<float>(std::sqrt(2 / quantizing_efficiency(encoding_)));
}

std::string DitheredSamples::with(std::span<const std::complex<float>> signal) const {
  std::vector<uint8_t> levels(parts_.size());
  for (size_t i = 0; i < levels.size(); ++i) {
    const float part =
        parts_[i] + gain_ * (i % 2 == 0 ? signal[i / 2].real() : signal[i / 2].imag());
    if (encoding_ == v1::Samples::COMPLEX_INT8) {
      // Lifted over zero, where truncating rounds down, and then wrapped into two's complement.
      levels[i] = static_cast<uint8_t>(static_cast<int>(std::clamp(part, -128.F, 127.F) + 256.5F));
    } else {
      for (const float threshold : thresholds_) levels[i] += part >= threshold ? 1 : 0;
    }
  }
  return pack_levels(levels, encoding_);
}

}  // namespace chirpgrid
