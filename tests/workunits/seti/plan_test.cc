#include "workunits/seti/plan/plan.h"

#include <gmock/gmock.h>

#include <functional>
#include <limits>
#include <map>

#include "workunits/input_error.h"
#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// The settings of SETI@home's reference unit, whose plan is known.
v1::Unit reference_settings() {
  v1::Unit unit = made_up_settings(production_recipe(TelescopeMotion::kDrifting));
  unit.mutable_band()->set_sample_rate_hz(9765.62);
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  search.set_angle_range_degrees(0.775);
  search.set_beam_width_degrees(0.1 * 1420e6 / 1418920288.09);
  search.set_chirp_resolution_bins(0.333);
  search.mutable_chirp_ranges(0)->set_limit_hz_per_s(20);
  search.mutable_chirp_ranges(1)->set_limit_hz_per_s(50);
  search.mutable_spikes()->set_threshold(22);
  search.mutable_gaussians()->set_null_chi_square_threshold(2.1);
  search.mutable_triplets()->set_threshold(8.25);
  search.mutable_pulses()->set_threshold(20);
  return unit;
}

TEST(Plan, ListsTheReferenceUnitsPairs) {
  const Plan plan = make_plan(reference_settings());
  ASSERT_EQ(plan.pair_count(), 58365);
  EXPECT_NEAR(plan.chirp_step_hz_per_s, 0.001848519443116, 1e-15);
  const auto pair = [&](uint32_t index) {
    return std::pair(plan.pairs[index].chirp_steps, plan.length_of(index).fft_length);
  };
  EXPECT_THAT((std::vector{pair(0), pair(15), pair(16), pair(21), pair(58364)}),
              ElementsAre(Pair(0, 8), Pair(1, 131072), Pair(-1, 131072), Pair(4, 16384),
                          Pair(-27046, 16384)));

  std::map<uint32_t, std::pair<int, int>> counts;  // All pairs, and those with a pulse search.
  for (uint32_t index = 0; index < plan.pair_count(); ++index) {
    auto& [all, with_pulses] = counts[plan.length_of(index).fft_length];
    ++all;
    with_pulses += plan.pairs[index].pulses ? 1 : 0;
  }
  EXPECT_THAT(counts[8], Pair(7, 3));
  EXPECT_THAT(counts[4096], Pair(3493, 1747));
  EXPECT_THAT(counts[8192], Pair(6985, 0));
  EXPECT_THAT(counts[131072], Pair(21639, 0));
}

TEST(Plan, CutsChunksAndShapesGaussiansAsTheReferenceUnitHas) {
  const Plan plan = make_plan(reference_settings());
  const Chunks& chunks = plan.lengths[0].chunks;
  EXPECT_THAT((std::vector{chunks.length, chunks.stride, chunks.count}),
              ElementsAre(16925, 8462, 15));
  EXPECT_EQ(chunks.start(14) + chunks.length, 131072);
  EXPECT_NEAR(plan.gaussians.sigma, 3.509546, 1e-6);
  EXPECT_NEAR(plan.gaussians.weight_sum, 6.505827, 1e-6);
  EXPECT_NEAR(plan.gaussians.threshold_evidence, 10.03300, 1e-4);
}

TEST(Plan, SlicesCoverThePairsAndKeepOppositeRatesTogether) {
  const Plan plan = make_plan(reference_settings());
  EXPECT_EQ(plan.slice_ends.front(), 15);
  EXPECT_EQ(plan.slice_ends.back(), plan.pair_count());
  for (size_t slice = 0; slice + 1 < plan.slice_ends.size(); ++slice) {
    const uint32_t end = plan.slice_ends[slice];
    ASSERT_LT(end, plan.slice_ends[slice + 1]);
    ASSERT_LT(std::abs(plan.pairs[end - 1].chirp_steps), plan.pairs[end].chirp_steps);
  }
}

TEST(Plan, AStillTelescopeHasOneChunkAndNoGaussians) {
  v1::Unit unit = reference_settings();
  unit.mutable_narrowband()->set_angle_range_degrees(0);
  for (const LengthPlan& length : make_plan(unit).lengths) {
    EXPECT_FALSE(length.gaussians);
    EXPECT_EQ(length.chunks.length, length.triplets || length.pulses ? length.spectra : 0);
  }
}

TEST(Plan, RefusesSettingsPastTheLimitsByName) {
  using Change = std::function<void(v1::Unit&, v1::NarrowbandSearch&)>;
  const std::vector<std::pair<std::string, Change>> cases = {
      {"nsamples", [](auto& u, auto&) { u.mutable_samples()->set_count(2 * kMaxSamples); }},
      {"power of two", [](auto& u, auto&) { u.mutable_samples()->set_count(1'000'000); }},
      {"sample_rate", [](auto& u, auto&) { u.mutable_band()->set_sample_rate_hz(0); }},
      {"version 2", [](auto& u, auto&) { u.set_format_version(2); }},
      {"analysis", [](auto& u, auto&) { u.clear_narrowband(); }},
      {"max_signals", [](auto&, auto& s) { s.set_max_signals(kMaxSignals + 1); }},
      {"analysis_fft_lengths", [](auto&, auto& s) { s.set_fft_lengths(1U << 21); }},
      {"pairs", [](auto&, auto& s) { s.set_chirp_resolution_bins(0.001); }},
      {"pot_overlap_factor", [](auto&, auto& s) { s.set_chunk_overlap_beams(1); }},
      {"spike_thresh",
       [](auto&, auto& s) {
         s.mutable_spikes()->set_threshold(std::numeric_limits<double>::quiet_NaN());
       }},
      {"pulse_max", [](auto&, auto& s) {
         s.set_angle_range_degrees(0);
         s.mutable_pulses()->set_max_chunk_length(1U << 20);
       }}};
  for (const auto& [cause, change] : cases) {
    v1::Unit unit = reference_settings();
    change(unit, *unit.mutable_narrowband());
    EXPECT_THAT([&] { make_plan(unit); }, testing::ThrowsMessage<InputError>(HasSubstr(cause)));
  }
}

TEST(Folds, ThresholdsAreThoseOfTheOriginal) {
  EXPECT_NEAR(fold_threshold(20, 3, 5641), 35.11910, 1e-4);
  EXPECT_NEAR(fold_threshold(20, 5, 45), 34.96380, 1e-4);
  EXPECT_NEAR(fold_threshold(20, 40, 10), 92.95477, 1e-4);
  EXPECT_NEAR(fold_threshold(20, 3072, 5), 3424.653, 1e-2);
}

TEST(Folds, PeriodsFallFromAThirdToASixthOfTheChunk) {
  EXPECT_THAT(trial_periods(12),
              ElementsAre(Period{3, 8}, Period{3, 7}, Period{4, 9}, Period{4, 8}, Period{5, 9}));
  // A period of 3.5: the second row starts at 3.5, which rounds up.
  EXPECT_EQ((Period{3, 7}.row_start(1)), 4);
  EXPECT_THAT((std::vector{fold_levels(12), fold_levels(31), fold_levels(32), fold_levels(32768)}),
              ElementsAre(1, 1, 2, 12));
}

TEST(Statistics, LogGammaQMatchesItsClosedForms) {
  EXPECT_NEAR(log_gamma_q(3, 900, log_gamma(3)), -900 + std::log(1 + 900 + 900 * 900 / 2.0), 1e-10);
  EXPECT_NEAR(log_gamma_q(0.5, 4, log_gamma(0.5)), std::log(std::erfc(2)), 1e-12);
}

}  // namespace
}  // namespace chirpgrid
