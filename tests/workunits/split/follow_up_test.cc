// The search in two stages, against a search of every drift in the very same units.

#include "workunits/seti/follow_up/follow_up.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "gpu/seti/engine.h"
#include "gpu/seti/search.h"
#include "tests/injection/interference.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/input_error.h"
#include "workunits/seti/split/noise_model.h"

namespace chirpgrid {
namespace {

constexpr double kLeadsRateHz = 2048;
constexpr double kLeadsDurationS = 8;
constexpr double kLeadsDriftHzPerS = 4;

// A unit of a recording of 2.4 MHz is allowed about 3e-5 false alarms.
StreamLayout layout_allowing(double false_alarms) {
  SearchSettings settings;
  settings.max_drift_hz_per_s = kLeadsDriftHzPerS;
  settings.false_alarms = false_alarms;
  return lay_out_one(made_up_stream(kLeadsRateHz, kLeadsDurationS), settings);
}

// It has fewer tracks, and so lower thresholds at the same false alarms.
v1::Unit in_one_stage(v1::Unit unit) {
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  const Plan two_stages = with_final_thresholds(make_plan(unit), search);
  const double tracks = tracks_a_trial(search);
  const v1::FollowUp last = search.follow_up();
  search.clear_follow_up();
  search.set_chirp_resolution_bins(search.chirp_resolution_bins() / last.drifts_a_step());
  for (v1::ChirpRange& range : *search.mutable_chirp_ranges())
    range.set_limit_hz_per_s(last.max_drift_hz_per_s());
  Plan plan = make_plan(unit);
  const auto matched = [&](v1::Detection::Type type, double& threshold) {
    const double allowed = expected_false_alarms(two_stages, type, tracks);
    while (expected_false_alarms(plan, type) > allowed) threshold += 0.02;
    return threshold;
  };
  search.mutable_spikes()->set_threshold(matched(v1::Detection::SPIKE, plan.spikes.threshold));
  search.mutable_pulses()->set_threshold(matched(v1::Detection::PULSE, plan.pulses.threshold));
  search.mutable_triplets()->set_threshold(matched(v1::Detection::TRIPLET, plan.triplet_threshold));
  return unit;
}

v1::Result followed_search(const v1::Unit& unit) {
  const PreparedUnit prepared = prepare_unit(unit);
  v1::Result result = search_unit(prepared, *make_cpu_engine(1)).value();
  follow_up_leads(prepared, result);
  return result;
}

// Each is about as strong as the threshold asks.
Carrier faint_signal(v1::Detection::Type type, double start_hz, Draws& draws) {
  Carrier carrier{start_hz + draws.between(0, 32),
                  draws.between(-kLeadsDriftHzPerS, kLeadsDriftHzPerS)};
  const double width_s = draws.log_between(0.02, 0.06);
  if (type == v1::Detection::SPIKE) {
    carrier.marks = {{0, kLeadsDurationS / 2}};
    carrier.cn0_db_hz = to_db(28 / (kLeadsDurationS / 2));
  } else if (type == v1::Detection::PULSE) {
    carrier.marks =
        periodic_marks(draws.between(0, 0.3), draws.between(0.3, 0.4), width_s, kLeadsDurationS);
    carrier.cn0_db_hz = to_db(7 / width_s);
  } else {
    carrier.marks = periodic_marks(draws.between(0, 1), draws.between(2.7, 3.3), width_s, 7.9);
    carrier.cn0_db_hz = to_db(38 / width_s);
  }
  return carrier;
}

bool has_detection_of(const Carrier& carrier, v1::Detection::Type type, const v1::Result& result) {
  return std::ranges::any_of(final_detections(result), [&](const v1::SetiRecord& found) {
    return found.type() == type &&
           std::abs(found.detection_frequency_hz() - carrier.frequency_hz(found.time_s())) <
               kLeadsRateHz / found.fft_length();
  });
}

// The type of signal, and the drifts to a step of the first stage.
class FollowUpFinds : public testing::TestWithParam<std::tuple<v1::Detection::Type, int>> {};

TEST_P(FollowUpFinds, AsManyFaintSignalsAsASearchOfEveryDrift) {
  const auto [type, drifts_a_step] = GetParam();
  const StreamLayout layout = layout_allowing(drifts_a_step == 3 ? 3e-5 : 8e-4);
  ASSERT_EQ(layout.unit.narrowband().follow_up().drifts_a_step(), drifts_a_step);
  const v1::Unit one_stage = in_one_stage(layout.blank_unit(0));
  int planted = 0;
  int by_two_stages = 0;
  int by_one_stage = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Draws draws(seed);
    IqSamples samples = white_noise(layout.stream.samples, draws.seed());
    std::vector<Carrier> signals;
    for (int place = -2; place <= 2; ++place)
      add_carrier(signals.emplace_back(faint_signal(type, 370 * place, draws)), kLeadsRateHz,
                  samples);
    v1::Unit unit = split_samples(samples, layout).at(0).unit;
    const v1::Result two = followed_search(unit);
    *unit.mutable_narrowband() = one_stage.narrowband();
    const v1::Result one = followed_search(unit);
    for (const Carrier& signal : signals) {
      ++planted;
      by_two_stages += has_detection_of(signal, type, two) ? 1 : 0;
      by_one_stage += has_detection_of(signal, type, one) ? 1 : 0;
    }
  }
  EXPECT_GT(by_one_stage, planted / 5);
  EXPECT_LT(by_one_stage, planted * 9 / 10);
  // The two disagree on about a tenth of the signals, either way.
  EXPECT_GE(by_two_stages, by_one_stage - 2 * std::sqrt(planted / 10.0));
}

INSTANTIATE_TEST_SUITE_P(EachType, FollowUpFinds,
                         testing::Combine(testing::Values(v1::Detection::SPIKE,
                                                          v1::Detection::PULSE,
                                                          v1::Detection::TRIPLET),
                                          testing::Values(2, 3)));

TEST(FollowUp, NoiseGivesLeadsAndNoDetection) {
  const StreamLayout layout = layout_allowing(3e-5);
  constexpr int kUnits = 8;
  int leads = 0;
  for (int seed = 0; seed < kUnits; ++seed) {
    const v1::Result result =
        followed_search(split_samples(white_noise(layout.stream.samples, seed), layout).at(0).unit);
    leads += result.detections_size();
    EXPECT_TRUE(final_detections(result).empty());
  }
  EXPECT_GT(leads, 3 * kUnits);
  EXPECT_LT(leads, 15 * kUnits);
}

TEST(FollowUp, ANarrowRecordingHasOneStage) {
  EXPECT_FALSE(layout_allowing(1e-2).unit.narrowband().has_follow_up());
}

TEST(FollowUp, SettingsOutOfRangeAreRefused) {
  v1::Unit unit = layout_allowing(3e-5).blank_unit(0);
  unit.mutable_narrowband()->mutable_follow_up()->set_drifts_a_step(0);
  EXPECT_THROW(make_plan(unit), InputError);
}

}  // namespace
}  // namespace chirpgrid
