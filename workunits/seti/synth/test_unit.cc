#include "workunits/seti/synth/test_unit.h"

#include <algorithm>
#include <array>

#include "workunits/seti/synth/dithered_samples.h"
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
    smooth_baseline(unit.narrowband(), prepared.samples);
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

}  // namespace chirpgrid
