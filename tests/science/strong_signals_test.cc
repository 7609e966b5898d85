// Strong signals are reported once each, with their true frequency, drift and strength.

#include <numbers>

#include "tests/science/interference_fixture.h"
#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid::server {
namespace {

std::vector<Mark> phase_keyed_marks(double symbol_s, double end_s, Draws& draws) {
  std::vector<Mark> marks = periodic_marks(0, symbol_s, symbol_s, end_s);
  for (Mark& mark : marks) mark.phase_rad = draws.one_in(2) ? std::numbers::pi : 0;
  return marks;
}

// Multiplies the carrier, which must be plain, by the envelope, and adds it.
void add_modulated(const Carrier& carrier, const IqSamples& envelope, double rate_hz,
                   IqSamples& samples) {
  IqSamples plain(samples.size());
  add_carrier(carrier, rate_hz, plain);
  for (size_t i = 0; i < samples.size(); ++i) samples[i] += plain[i] * envelope[i];
}

// Only the sidebands.
void add_speech(const Carrier& carrier, double depth, uint64_t seed, double rate_hz,
                IqSamples& samples) {
  IqSamples sound = white_noise(std::ssize(samples), seed);
  filter_in_place(band_filter_taps(8), sound);
  for (size_t i = 0; i < sound.size(); ++i) {
    const double time_s = static_cast<double>(i) / rate_hz;
    const double syllables = std::max(std::sin(9 * time_s) * std::sin(2.3 * time_s), 0.0);
    sound[i] = static_cast<float>(depth * syllables) * sound[i].real();
  }
  add_modulated(carrier, sound, rate_hz, samples);
}

// Noise of power 1, whose band is about so wide.
IqSamples narrow_noise(size_t count, double width_hz, double rate_hz, uint64_t seed) {
  IqSamples noise = white_noise(static_cast<int64_t>(count), seed);
  const double share = std::numbers::pi * width_hz / rate_hz;
  for (int pass = 0; pass < 2; ++pass) {
    std::complex<float> mean;
    for (std::complex<float>& value : noise)
      value = mean += static_cast<float>(share) * (value - mean);
  }
  for (std::complex<float>& value : noise) value *= static_cast<float>(2 / std::sqrt(share));
  return noise;
}

MATCHER_P(has_honest_drift_error_for, carrier, "") {
  const double miss =
      std::abs(arg.at("drift_hz_per_s").template get<double>() - carrier.drift_hz_per_s);
  return miss < 4 * arg.at("drift_error_hz_per_s").template get<double>();
}

TEST_F(Interference, S14AKeyedCarrierThatDoesDriftKeepsItsDrift) {
  const Carrier keyed{.start_hz = -500,
                      .drift_hz_per_s = 0.6,
                      .cn0_db_hz = 49,
                      .marks = periodic_marks(0, 0.37, 0.2, kDurationS)};
  EXPECT_THAT(rows_in({scene_of({keyed})})[0], ElementsAre(AllOf(follows(keyed), has_no_flag())));
}

TEST_F(Interference, S14PhaseKeyedSignalsKeepTheirDrift) {
  Draws draws(1);
  std::vector<Carrier> carriers{{-700, 2, 28}, {-200, -2, 35}, {500, 2, 45}};
  for (Carrier& carrier : carriers) carrier.marks = phase_keyed_marks(0.25, 8, draws);
  const auto drifts_as = [](const Carrier& carrier) {
    return AllOf(is_on({carrier.start_hz, carrier.drift_hz_per_s}, 2, 0.4), has_no_flag());
  };
  EXPECT_THAT(rows_in({scene_of(carriers, 1, kRateHz, 8)})[0],
              ElementsAre(drifts_as(carriers[0]), drifts_as(carriers[1]), drifts_as(carriers[2])));
}

TEST_F(Interference, S14ModulationLeavesACarrierItsOneRow) {
  const Carrier swinging{.start_hz = 700, .cn0_db_hz = 45, .wander_hz = {10, 1}};
  const Carrier voiced{.start_hz = -500, .cn0_db_hz = 75};
  Scene speech = scene_of({voiced}, 1, kWideRateHz);
  add_speech(voiced, 0.5, 2, kWideRateHz, speech.samples);
  const std::vector<Rows> rows = rows_in({scene_of({swinging}, 1, kWideRateHz), speech});
  ASSERT_THAT(rows[0], ElementsAre(AllOf(is_steady_row_of({700}), has_cn0_within_1_db_of(45))));
  EXPECT_EQ(rows[0][0]["type"], "spike");
  EXPECT_THAT(those(rows[1], Not(has_flag("broadband"))), ElementsAre(is_steady_row_of(voiced)));
}

TEST_F(Interference, S14AWideSignalIsOneFlaggedRowAndItsBandIsNotSaidToBeSearched) {
  Scene scene = scene_of({kChirp});
  IqSamples wide = white_noise(std::ssize(scene.samples), 2);
  filter_in_place(band_filter_taps(6), wide);
  for (size_t i = 0; i < wide.size(); ++i) scene.samples[i] += 5.0F * wide[i];
  EXPECT_THAT(rows_in({scene})[0], ElementsAre(has_flag("broadband"), follows(kChirp)));
  const Rows search = Rows::parse(run({"export", "--searches", "--format", "json"}).out).at(0);
  // The filter passes a sixth of the band, of which the outer quarter is slope.
  EXPECT_THAT(search["searched_share"].get<double>(),
              AllOf(testing::Gt(1 - 1.0 / 6), testing::Lt(1 - 0.75 / 6)));
}

TEST_F(Interference, S18StrengthIsRightWithin1DbAtAnyStrength) {
  const std::vector<std::vector<Carrier>> ladders{
      {{-750, 1, 20}, {-500, 1, 30}, {250, 1, 40}, {625, 1, 50}},
      {{-750, 1, 17}, {-300.1, 0, 60}, {250, -2.3, 75}, {625.06, 0, 90}}};
  const std::vector<Rows> rows = rows_in({scene_of(ladders[0]), scene_of(ladders[1], 2)});
  for (size_t i = 0; i < ladders.size(); ++i) {
    for (const Carrier& tone : ladders[i]) {
      EXPECT_THAT(those(rows[i], follows(tone)),
                  ElementsAre(has_cn0_within_1_db_of(tone.cn0_db_hz)));
    }
    EXPECT_EQ(rows[i].size(), ladders[i].size());
  }
}

TEST_F(Interference, S19ASatelliteBeyondTheLimitIsOneRowWithItsTrueDrift) {
  const SatellitePass pass{.wavelength_m = 0.686, .nearest_s = 10, .cn0_db_hz = 24.7};
  const Rows rows = rows_in({pass.over(Scene(4000, 20))}, {"--max-drift", "10"})[0];
  ASSERT_EQ(rows.size(), 1);
  const double time_s = rows[0]["time_s"];
  EXPECT_NEAR(rows[0]["drift_hz_per_s"], pass.drift_hz_per_s(time_s), 3);
  EXPECT_NEAR(rows[0]["frequency_hz"], kCenterHz + pass.frequency_hz(time_s), 10);
  EXPECT_THAT(rows[0], has_no_flag());
}

TEST_F(Interference, S19TheErrorsOfACurvedTrackAreHonest) {
  // Each drifts at 4 to 9 Hz/s, and that changes by up to 3.5 Hz/s in the recording.
  std::vector<SatellitePass> passes;
  std::vector<Scene> scenes;
  for (const double cn0_db_hz : {16, 25, 45}) {
    for (const double nearest_s : {-20, 16, 50}) {
      passes.push_back(
          {.wavelength_m = 12, .nearest_s = nearest_s, .offset_hz = 40, .cn0_db_hz = cn0_db_hz});
      scenes.push_back(passes.back().over(Scene(1000, 32, {}, scenes.size())));
    }
  }
  const std::vector<Rows> rows = rows_in(scenes, {"--max-drift", "10"});
  for (size_t i = 0; i < passes.size(); ++i) {
    SCOPED_TRACE("pass " + std::to_string(i));
    EXPECT_EQ(rows[i].size(), 1);
    for (const Rows& row : rows[i]) {
      const double error_hz = row["frequency_error_hz"];
      const double error_hz_per_s = row["drift_error_hz_per_s"];
      const double time_s = row["time_s"];
      EXPECT_NEAR(row["frequency_hz"].get<double>() - kCenterHz, passes[i].frequency_hz(time_s),
                  3 * error_hz);
      EXPECT_NEAR(row["drift_hz_per_s"], passes[i].drift_hz_per_s(time_s), 3 * error_hz_per_s);
      // Errors that cover everything would be no more honest.
      EXPECT_LT(error_hz, 1);
      EXPECT_LT(error_hz_per_s, 0.2);
    }
  }
}

TEST_F(Interference, SparseRandomBurstsAreOneRowWithTheirDrift) {
  Draws draws(1);
  std::vector<Carrier> carriers{{-2000, 2, 31}, {-700, -1.5, 45}, {600, 0, 33}, {1900, 0, 55}};
  for (Carrier& carrier : carriers) {
    for (Mark mark : periodic_marks(0, 0.1, 0.1, 10)) {
      mark.phase_rad = draws.phase_rad();
      if (draws.one_in(8)) carrier.marks.push_back(mark);
    }
  }
  const Rows rows = rows_in({scene_of(carriers, 1, kWideRateHz, 10)})[0];
  ASSERT_EQ(rows.size(), carriers.size()) << rows;
  for (size_t i = 0; i < carriers.size(); ++i) {
    const Carrier& carrier = carriers[i];
    EXPECT_THAT(rows[i], AllOf(is_on({carrier.start_hz, carrier.drift_hz_per_s}, 2, 0.4),
                               has_honest_drift_error_for(carrier)));
    EXPECT_EQ(rows[i]["flags"], carrier.drift_hz_per_s == 0 ? Rows{"zero-drift"} : Rows::array());
    EXPECT_NEAR(rows[i]["cn0_db_hz"].get<double>(), carrier.cn0_db_hz, 2);
  }
}

TEST_F(Interference, WideDataIsOneRowAtItsCentreWithItsDrift) {
  Draws draws(1);
  const std::vector<Carrier> carriers{{.start_hz = 800,
                                       .drift_hz_per_s = 2,
                                       .cn0_db_hz = 45,
                                       .marks = phase_keyed_marks(0.032, 10, draws),
                                       .edge_s = 0.016},
                                      {.start_hz = 800,
                                       .drift_hz_per_s = 2,
                                       .cn0_db_hz = 55,
                                       .marks = phase_keyed_marks(0.01, 10, draws)},
                                      // So wide and high a hump could be a receiver's pass band.
                                      {.start_hz = 800,
                                       .drift_hz_per_s = 3,
                                       .cn0_db_hz = 75,
                                       .marks = phase_keyed_marks(0.004, 10, draws),
                                       .edge_s = 0.002}};
  std::vector<Scene> scenes;
  for (const Carrier& carrier : carriers) scenes.push_back(scene_of({carrier}, 1, kWideRateHz, 10));
  const std::vector<Rows> rows = rows_in(scenes);
  for (size_t i = 0; i < carriers.size(); ++i) {
    EXPECT_THAT(rows[i], ElementsAre(AllOf(is_on({800, carriers[i].drift_hz_per_s}, 3, 0.4),
                                           has_honest_drift_error_for(carriers[i]),
                                           Not(has_flag("zero-drift")))));
  }
}

TEST_F(Interference, DataAtAnEndOfTheBandIsOneRow) {
  Draws draws(1);
  const std::vector<Carrier> carriers{{3900, 0, 45}, {-3960, 2, 45}};
  std::vector<Scene> scenes;
  for (Carrier carrier : carriers) {
    carrier.marks = phase_keyed_marks(0.01, 8, draws);
    scenes.push_back(scene_of({carrier}, 1, kWideRateHz, 8));
  }
  // A receiver's slope is no signal, however high it ends.
  Scene& sloping = scenes.emplace_back(scene_of({}, 1, kWideRateHz, 8));
  for (size_t i = 1; i < sloping.samples.size(); ++i)
    sloping.samples[i] -= 0.6F * sloping.samples[i - 1];
  const std::vector<Rows> rows = rows_in(scenes);
  for (size_t i = 0; i < carriers.size(); ++i) {
    EXPECT_THAT(rows[i],
                ElementsAre(is_on({carriers[i].start_hz, carriers[i].drift_hz_per_s}, 3, 0.4)));
  }
  EXPECT_THAT(rows.back(), testing::IsEmpty());
}

TEST_F(Interference, DriftingDataBesideStrongerDataHasItsOwnRow) {
  Draws draws(1);
  const Carrier steady{
      .start_hz = 1000, .cn0_db_hz = 45, .marks = phase_keyed_marks(0.01, 10, draws)};
  const Carrier drifting{.start_hz = 1180,
                         .drift_hz_per_s = 3,
                         .cn0_db_hz = 40,
                         .marks = phase_keyed_marks(0.02, 10, draws)};
  const Rows rows = rows_in({scene_of({steady, drifting}, 1, kWideRateHz, 10)})[0];
  ASSERT_THAT(rows, ElementsAre(AllOf(is_on({1000}, 3, 0.1), has_flag("zero-drift")),
                                AllOf(is_on({1180, 3}, 5, 0.6),
                                      has_honest_drift_error_for(drifting), has_no_flag())));
  EXPECT_NEAR(rows[1]["cn0_db_hz"].get<double>(), drifting.cn0_db_hz, 2);
}

TEST_F(Interference, AFaintLineThatScintillatesHasAnHonestDriftError) {
  Scene scene = scene_of({}, 1, kWideRateHz, 8.2);
  constexpr size_t kLines = 12;
  for (size_t i = 0; i < kLines; ++i) {
    const Carrier line{.start_hz = 500.0 * i - 2900, .drift_hz_per_s = 2, .cn0_db_hz = 20};
    const double width_hz = i % 2 == 0 ? 2 : 5;
    add_modulated(line, narrow_noise(scene.samples.size(), width_hz, kWideRateHz, 2 + i),
                  kWideRateHz, scene.samples);
  }
  const Rows rows = rows_in({scene})[0];
  EXPECT_EQ(rows.size(), kLines) << rows;
  EXPECT_THAT(rows, testing::Each(has_honest_drift_error_for(Carrier{.drift_hz_per_s = 2})));
}

TEST_F(Interference, SteadyLinesThatScintillateTooFaintlyToFollowClaimNoDrift) {
  constexpr double kSceneRateHz = 4000;
  Scene scene = scene_of({}, 1, kSceneRateHz, 110);
  size_t lines = 0;
  for (const double width_hz : {0.4, 1.0, 3.0, 8.0}) {
    for (const double cn0_db_hz : {8.0, 10.0, 12.0, 14.0}) {
      add_modulated({.start_hz = 220.0 * lines - 1650, .cn0_db_hz = cn0_db_hz},
                    narrow_noise(scene.samples.size(), width_hz, kSceneRateHz, 2 + lines),
                    kSceneRateHz, scene.samples);
      ++lines;
    }
  }
  const Rows rows = rows_in({scene}, {"--max-drift", "1", "--searches", "spikes"})[0];
  EXPECT_THAT(rows, AllOf(testing::SizeIs(AllOf(testing::Ge(12), testing::Le(lines))),
                          testing::Each(has_flag("zero-drift"))));
}

// Each sweeps 15 to 19 bins of the longest spectrum, and is too faint for shorter ones.
TEST_F(Interference, FastTonesThatAreBarelyStrongKeepTheirDriftAndStrength) {
  std::vector<Carrier> tones;
  for (int i = 0; i < 9; ++i)
    tones.push_back({200.0 * i - 800, (i % 2 == 0 ? 1 : -1) * (0.23 + 0.007 * i), 13});
  std::vector<Scene> scenes;
  for (uint64_t seed = 1; seed <= 4; ++seed) scenes.push_back(scene_of(tones, seed, 2003, 66));
  for (const Rows& rows :
       rows_in(scenes, {"--max-drift", "0.3", "--searches", "spikes", "--longest-sum", "0"})) {
    ASSERT_EQ(rows.size(), tones.size()) << rows;
    for (size_t i = 0; i < tones.size(); ++i) {
      EXPECT_THAT(rows[i], AllOf(is_on({tones[i].start_hz, tones[i].drift_hz_per_s}, 1, 0.02),
                                 has_cn0_within_1_db_of(13), has_no_flag()));
    }
  }
}

TEST_F(Interference, FaintSpeechRoundACarrierLeavesNoBurst) {
  const Carrier voiced{.start_hz = 500, .cn0_db_hz = 48};
  std::vector<Scene> scenes;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    scenes.push_back(scene_of({voiced}, seed, kWideRateHz, 8));
    add_speech(voiced, 1, 10 + seed, kWideRateHz, scenes.back().samples);
  }
  for (const Rows& rows : rows_in(scenes)) {
    EXPECT_THAT(those(rows, Not(has_flag("broadband"))), ElementsAre(is_steady_row_of(voiced)));
  }
}

TEST_F(Interference, TwoStationsThatTakeTurnsClaimNoDrift) {
  Draws draws(1);
  const std::vector<Mark> marks = phase_keyed_marks(0.032, 10, draws);
  const auto middle = marks.begin() + std::ssize(marks) / 2;
  const Carrier first{
      .start_hz = 1000, .cn0_db_hz = 42, .marks = {marks.begin(), middle}, .edge_s = 0.016};
  const Carrier second{
      .start_hz = 1020, .cn0_db_hz = 42, .marks = {middle, marks.end()}, .edge_s = 0.016};
  EXPECT_THAT(rows_in({scene_of({first, second}, 1, kWideRateHz, 10)})[0],
              AllOf(Not(testing::IsEmpty()), testing::Each(has_flag("zero-drift"))));
}

TEST_F(Interference, ALineAmongTheSidebandsOfAFarStrongerCarrierHasItsOwnRow) {
  Draws draws(1);
  const Carrier morse{.start_hz = 700, .cn0_db_hz = 65, .marks = morse_marks(15, 10, draws)};
  const Carrier line{.start_hz = 720.3, .cn0_db_hz = 40};
  EXPECT_THAT(rows_in({scene_of({morse, line}, 1, kWideRateHz, 10)})[0],
              ElementsAre(is_steady_row_of(morse),
                          AllOf(is_steady_row_of(line), has_cn0_within_1_db_of(40))));
}

}  // namespace
}  // namespace chirpgrid::server
