// The strongest rule in float64, and the server's three checks of it.

#include <gmock/gmock.h>

#include <algorithm>
#include <numbers>
#include <set>

#include "workunits/input_error.h"
#include "workunits/seti/check/audit.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;

constexpr uint32_t kCellsInTime = 8;

UnitRecipe strongest_recipe(uint32_t max_signals = 32) {
  return {.max_chirp_hz_per_s = 0.03, .max_signals = max_signals, .cells_across_band = 512};
}

// Spikes only, with rates to 1 Hz/s in steps that lose little.
PreparedUnit spike_unit(uint32_t max_signals = 32) {
  UnitRecipe recipe = strongest_recipe(max_signals);
  recipe.sample_count = 1 << 17;
  recipe.cells_across_band = 2048;
  v1::Unit unit = make_up_unit(recipe);
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_chirp_resolution_bins(3);
  for (v1::ChirpRange& range : *search.mutable_chirp_ranges()) range.set_limit_hz_per_s(1);
  search.set_fft_lengths(1024 + 4096 + 16384);
  search.mutable_autocorrelations()->set_per_spectrum(0);
  PreparedUnit prepared = prepare_unit(unit);
  for (LengthPlan& length : prepared.plan.lengths) {
    length.gaussians = length.triplets = length.pulses = false;
    length.chunks = {};
  }
  return prepared;
}

// `power` is over the noise in a bin of the longest FFT.
void add_tone(PreparedUnit& unit, double offset_hz, double drift_hz_per_s, double power) {
  const Plan& plan = unit.plan;
  const double amplitude =
      std::sqrt(power * plan.mean_sample_power / plan.lengths.back().fft_length);
  for (size_t n = 0; n < unit.samples.size(); ++n) {
    const double time_s = static_cast<double>(n) / plan.band.sample_rate_hz;
    const double turns = (offset_hz + drift_hz_per_s * time_s / 2) * time_s;
    unit.samples[n] += std::polar(amplitude, -2 * std::numbers::pi * turns);
  }
}

int count_on_track(const Plan& plan, const v1::Result& result, double offset_hz,
                   double drift_hz_per_s) {
  int count = 0;
  for (const v1::SetiRecord& record : result.detections()) {
    const double expected_hz =
        plan.band.base_frequency_hz + offset_hz + drift_hz_per_s * record.time_s();
    const bool near = std::abs(record.detection_frequency_hz() - expected_hz) < 0.1 &&
                      std::abs(record.chirp_rate_hz_per_s() - drift_hz_per_s) < 0.02;
    count += near ? 1 : 0;
  }
  return count;
}

struct Searched {
  PreparedUnit unit;
  v1::Result result;
};

const Searched& carrier_and_chirp() {
  static const Searched searched = [] {
    PreparedUnit unit = spike_unit();
    add_tone(unit, 20, 0, 20'000);
    add_tone(unit, 20, 0.9, 200);
    return Searched{unit, search_exactly(unit)};
  }();
  return searched;
}

const Searched& one_of_each_type() {
  static const Searched searched = [] {
    const UnitRecipe recipe = strongest_recipe();
    const PreparedUnit unit = prepare_unit(make_up_unit(recipe, one_signal_of_each_type(recipe)));
    return Searched{unit, search_exactly(unit)};
  }();
  return searched;
}

void expect_passes_checks(const PreparedUnit& unit, const v1::Result& result,
                          const v1::Result& witness) {
  EXPECT_EQ(recheck_result(unit, result).fault.value_or(""), "");
  EXPECT_EQ(audit_result(unit, result, 1, unit.plan.pair_count()).value_or(""), "");
  EXPECT_EQ(find_omission(unit, result, witness).proven.value_or(""), "");
}

v1::Result without(v1::Result result, int index) {
  result.mutable_detections()->DeleteSubrange(index, 1);
  return result;
}

TEST(StrongestRule, ACarrierGivesOneSpikeACellOfTimeAndHidesNoChirp) {
  const auto& [unit, result] = carrier_and_chirp();
  EXPECT_FALSE(result.overflow());
  EXPECT_EQ(result.trace().size(), unit.plan.pair_count());
  EXPECT_EQ(count_on_track(unit.plan, result, 20, 0), kCellsInTime);
  // In the first cell of time the chirp has not yet left the carrier's skirts.
  EXPECT_GE(count_on_track(unit.plan, result, 20, 0.9), kCellsInTime - 2);
  EXPECT_LE(result.detections_size(), 2 * kCellsInTime);
}

TEST(StrongestRule, ASlowChirpStaysOnceItWinsItsCell) {
  PreparedUnit unit = spike_unit();
  add_tone(unit, 20, 0, 20'000);
  add_tone(unit, 20, 0.1, 200);  // It gets 135 bins away.
  const v1::Result result = search_exactly(unit);
  EXPECT_GE(count_on_track(unit.plan, result, 20, 0.1), 1);
  EXPECT_LE(result.detections_size(), 2 * kCellsInTime);
  expect_passes_checks(unit, result, result);
}

TEST(StrongestRule, EveryBinOfASpectrumCompetesUpToTheCap) {
  for (const uint32_t cap : {32U, 3U}) {
    PreparedUnit unit = spike_unit(cap);
    for (int tone = 1; tone <= 5; ++tone) add_tone(unit, 25 * tone, 0, 100 * std::pow(2, tone));
    const v1::Result result = search_exactly(unit);
    for (uint32_t tone = 1; tone <= 5; ++tone) {
      EXPECT_EQ(count_on_track(unit.plan, result, 25 * tone, 0), tone + cap > 5 ? kCellsInTime : 0)
          << "tone " << tone << " under a cap of " << cap;
    }
    expect_passes_checks(unit, result, result);
  }
}

TEST(StrongestRule, FindsEachTypeAndReportsItAFewTimesAtMost) {
  const PreparedUnit& unit = one_of_each_type().unit;
  const v1::Result& result = one_of_each_type().result;
  for (const PlantedSignal& signal : one_signal_of_each_type(strongest_recipe())) {
    const auto& found = result.detections();
    EXPECT_TRUE(std::any_of(found.begin(), found.end(), [&](const v1::SetiRecord& record) {
      const double bin_hz = unit.plan.band.sample_rate_hz / signal.fft_length;
      return record.type() == signal.type &&
             (signal.type == v1::Detection::AUTOCORRELATION ||
              std::abs(record.start_frequency_hz() - signal.start_frequency_hz) < 2 * bin_hz);
    })) << signal.type;
  }
  EXPECT_LT(result.detections_size(), 40);
}

TEST(StrongestRule, ACarriersSweepMakesFewPulsesOrTriplets) {
  const auto count_in_chunks = [](uint32_t cells_across_band) {
    v1::Unit unit = make_up_unit({.motion = TelescopeMotion::kTracking,
                                  .max_chirp_hz_per_s = 0,
                                  .max_signals = 1000,
                                  .cells_across_band = cells_across_band});
    PreparedUnit prepared = prepare_unit(unit);
    add_tone(prepared, -100, 2, 20'000);
    const v1::Result result = search_exactly(prepared);
    return std::ranges::count_if(result.detections(), [](const v1::SetiRecord& record) {
      return record.type() == v1::Detection::PULSE || record.type() == v1::Detection::TRIPLET;
    });
  };
  EXPECT_LT(50 * count_in_chunks(512), count_in_chunks(0));
}

TEST(StrongestRule, HonestResultsPassAllChecks) {
  for (const Searched* searched : {&carrier_and_chirp(), &one_of_each_type()}) {
    expect_passes_checks(searched->unit, searched->result, searched->result);
  }
}

TEST(StrongestRule, ASpikeAtItsThresholdIsRightEitherWay) {
  PreparedUnit unit = spike_unit();
  unit.plan.spikes.threshold = 14;
  const v1::Result with = search_exactly(unit);
  unit.plan.spikes.threshold =
      std::ranges::min(with.detections(), {}, &v1::SetiRecord::score).score() * (1 + 1e-9);
  const v1::Result less = search_exactly(unit);
  ASSERT_EQ(less.detections_size() + 1, with.detections_size());
  expect_passes_checks(unit, with, less);
  expect_passes_checks(unit, less, with);
}

TEST(StrongestRule, AReplicaShowsAnyOmission) {
  const auto& [unit, result] = one_of_each_type();
  for (int index = 0; index < result.detections_size(); ++index) {
    EXPECT_THAT(find_omission(unit, without(result, index), result).proven.value_or(""),
                HasSubstr("leaves out " + describe_record(result.detections(index))));
  }
}

TEST(StrongestRule, TheAuditFindsAMissingSpikeBesideACarrier) {
  const auto& [unit, result] = carrier_and_chirp();
  const auto weakest = std::ranges::min_element(result.detections(), {}, &v1::SetiRecord::score);
  const v1::Result lacking =
      without(result, static_cast<int>(weakest - result.detections().begin()));
  EXPECT_EQ(recheck_result(unit, lacking).fault.value_or(""), "");
  EXPECT_THAT(audit_result(unit, lacking, 1, unit.plan.pair_count()).value_or(""),
              HasSubstr("leaves out"));
}

TEST(StrongestRule, TheRecheckRefusesSkirtsAlteredValuesAndOverflows) {
  const auto& [unit, result] = carrier_and_chirp();
  const v1::SetiRecord& carrier = result.best(0);
  PairPowers powers(unit, unit.plan.pair_count() - 1);
  const uint32_t spectrum = carrier.position() * carrier.fft_length() / powers.length().fft_length;
  const SpectrumPeaks smeared(powers, v1::Detection::SPIKE, spectrum);
  v1::Result padded = result;
  *padded.add_detections() = smeared.detection(smeared.candidates().at(0));
  EXPECT_THAT(recheck_result(unit, padded).fault.value_or(""), HasSubstr("should give way"));

  v1::Result altered = result;
  altered.mutable_detections(0)->set_peak_power(result.detections(0).peak_power() * 1.00001);
  EXPECT_THAT(recheck_result(unit, altered).fault.value_or(""), HasSubstr("wrong peak power"));

  v1::Result stopped = result;
  stopped.set_overflow(true);
  EXPECT_THAT(recheck_result(unit, stopped).fault.value_or(""), HasSubstr("overflow"));
}

TEST(StrongestRule, NeedsItsOwnVersionAndBoundedCells) {
  v1::Unit unit = made_up_settings(strongest_recipe());
  unit.mutable_narrowband()->set_version(1);
  EXPECT_THROW(make_plan(unit), InputError);
  for (const uint32_t cells : {3U, 8192U}) {
    EXPECT_THROW(make_plan(made_up_settings({.cells_across_band = cells})), InputError);
  }
  EXPECT_THROW(make_plan(made_up_settings(strongest_recipe(100'000))), InputError);
}

}  // namespace
}  // namespace chirpgrid
