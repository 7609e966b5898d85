// Interference hides nothing and invents nothing.

#include <numbers>

#include "tests/injection/band_survey.h"
#include "tests/science/interference_fixture.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/reading.h"

namespace chirpgrid::server {
namespace {

TEST_F(Interference, S12StrongNeighboursCostAToneUnder1Db) {
  const std::vector<Carrier> two{kChirp, {-700, 0, 49}, {-300.3, 0, 49}};
  // The chirp starts 50 Hz above one of these, and ends 50 Hz below another.
  std::vector<Carrier> many{kChirp, {450, 0, 70}, {571, 0, 60}};
  for (int i = 0; i < 10; ++i) many.push_back({-900 + 123.4 * i, 0, 40.0 + 4 * i});
  const std::vector<Carrier> restless{kChirp,
                                      {.start_hz = 450,
                                       .cn0_db_hz = 49,
                                       .marks = periodic_marks(0, 0.37, 0.2, kDurationS),
                                       .edge_s = 0.005},
                                      {.start_hz = 571, .cn0_db_hz = 55, .fading_db = {5, 7}},
                                      {.start_hz = -400, .drift_hz_per_s = -2.2, .cn0_db_hz = 60}};
  const std::vector<Rows> rows =
      rows_in({scene_of({kChirp}), scene_of(two), scene_of(many), scene_of(restless)});

  // The noise is the same in all, so any loss is the neighbours' doing.
  ASSERT_THAT(rows[0], ElementsAre(follows(kChirp)));
  for (size_t i = 1; i < rows.size(); ++i) {
    const Rows found = those(rows[i], follows(kChirp));
    EXPECT_THAT(found, ElementsAre(has_no_flag())) << "scene " << i;
    if (found.empty()) continue;
    EXPECT_GT(to_db(found[0]["power"].get<double>() / rows[0][0]["power"].get<double>()), -1)
        << "scene " << i << ": " << found << " against " << rows[0];
  }
  EXPECT_EQ(unflagged(rows[1]).size(), 1);
  EXPECT_EQ(unflagged(rows[2]).size(), 1);
  EXPECT_THAT(unflagged(rows[3]), ElementsAre(follows(restless.back()), follows(kChirp)));
}

TEST_F(Interference, S12AndS14ChirpsAmongRealMorseAreFoundAndTheMorseClaimsNoDrift) {
  if (!test_data_folder()) GTEST_SKIP() << "no folder of test data";
  const WholeRecording morse(*test_data_folder() /
                             "radio/SDRSharp_20130919_004154Z_14053kHz_IQ.wav");
  Scene scene(morse.sample_rate_hz, 0);
  scene.samples = morse.whole.at(0).values;
  const BandSurvey survey(scene.samples, scene.rate_hz);
  std::vector<MadeUpTone> chirps;
  for (const double hz :
       {-17000, -13000, -9000, -5000, -2000, 1500, 3500, 7500, 9500, 13000, 17000}) {
    MadeUpTone& chirp = chirps.emplace_back(MadeUpTone{hz, 0.7});
    chirp.power = 100 / 3.4 * survey.noise_density(chirp);  // 100 times the noise, in 3.4 s.
    add_tone(chirp, scene.rate_hz, scene.samples);
  }
  Rows others = unflagged(rows_in({scene}, {"--max-drift", "2"})[0]);
  for (const MadeUpTone& chirp : chirps) {
    EXPECT_EQ(those(others, is_on(chirp, 1, 0.2)).size(), 1) << chirp.start_hz << " Hz";
    others = those(others, Not(is_on(chirp, 1, 0.2)));
  }
  const auto drifts = [](const Rows& row) {
    return std::abs(row["drift_hz_per_s"].get<double>()) >= 0.5;
  };
  EXPECT_LE(std::ranges::count_if(others, drifts), 5) << others;
}

TEST_F(Interference, S13ACrowdOfSteadyLinesIsReportedWholeAndHidesNoDrifter) {
  // They are all in one unit, and each is stronger than the drifter.
  constexpr int kLines = 110;
  Draws draws(1);
  std::vector<Carrier> carriers;
  for (int i = 0; i < kLines; ++i)
    carriers.push_back({-4850 + 89.0 * i + draws.between(-1, 1), 0, 18.9});
  const Carrier drifter{carriers[60].start_hz + 41, 1, 16.9};
  carriers.push_back(drifter);
  const Rows rows = rows_in({scene_of(carriers, 1, 10'000, 6.5)},
                            {"--max-drift", "2", "--searches", "spikes"})[0];
  EXPECT_THAT(unflagged(rows), ElementsAre(follows(drifter)));
  EXPECT_EQ(
      std::ranges::count_if(
          carriers, [&](const Carrier& one) { return those(rows, follows(one)).size() == 1; }),
      kLines + 1);
  EXPECT_EQ(rows.size(), kLines + 1);
  EXPECT_THAT(run({"export"}).err, Not(HasSubstr("full")));
}

TEST_F(Interference, S14AKeyedCarrierIsOneRowWithNoDrift) {
  const auto keyed = [](double period_s, double cn0_db_hz) {
    return Carrier{.start_hz = -2000,
                   .cn0_db_hz = cn0_db_hz,
                   .marks = periodic_marks(0, period_s, 0.54 * period_s, kDurationS)};
  };
  Draws draws(1);
  const std::vector<Carrier> carriers{
      keyed(0.37, 49),
      keyed(0.37, 39),
      keyed(1, 39),
      keyed(0.12, 39),
      {.start_hz = 311.7, .cn0_db_hz = 49, .marks = morse_marks(20, kDurationS, draws)},
      {.start_hz = 311.7,
       .cn0_db_hz = 30,
       .marks = morse_marks(28, kDurationS, draws),
       .edge_s = 0.005}};
  std::vector<Scene> scenes;
  for (const Carrier& carrier : carriers)
    scenes.push_back(scene_of({carrier}, scenes.size(), kWideRateHz));
  // The false drifts that keying invites lie near the default limit.
  const std::vector<Rows> rows = rows_in(scenes, {"--max-drift", "10"});
  for (size_t i = 0; i < rows.size(); ++i) {
    EXPECT_THAT(rows[i], ElementsAre(is_steady_row_of(carriers[i]))) << "scene " << i;
  }
}

TEST_F(Interference, S14FaintSlowlyKeyedCarriersClaimNoDrift) {
  Draws draws(1);
  std::vector<Scene> scenes;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::vector<Carrier> carriers;
    for (int i = 0; i < 6; ++i) {
      const double period_s = draws.between(1.4, 2);
      carriers.push_back({.start_hz = 300 * i - draws.between(700, 800),
                          .cn0_db_hz = draws.between(19, 21),
                          .marks = periodic_marks(draws.between(0, 1), period_s, period_s / 4, 8)});
    }
    scenes.push_back(scene_of(carriers, seed, kRateHz, 8));
  }
  for (const Rows& rows : rows_in(scenes)) {
    EXPECT_THAT(rows, AllOf(testing::SizeIs(6), testing::Each(has_flag("zero-drift"))));
  }
}

TEST_F(Interference, S15APumpingGainMakesNoRowAndKeepsTheTone) {
  const std::array<PumpingGain, 3> gains{
      {{6.03, 3, std::numbers::pi, true}, {12, 0.8, 1, true}, {10, 2, 0, false}}};
  std::vector<Scene> scenes;
  for (const PumpingGain& gain : gains) {
    for (const std::vector<Carrier>& carriers : {std::vector<Carrier>(), std::vector{kChirp}}) {
      scenes.push_back(scene_of(carriers, 10 + scenes.size()));
      apply_gain(gain, kRateHz, scenes.back().samples);
    }
  }
  const std::vector<Rows> rows = rows_in(scenes);
  for (size_t i = 0; i < gains.size(); ++i) {
    EXPECT_THAT(unflagged(rows[2 * i]), IsEmpty()) << "gain " << i;
    EXPECT_THAT(unflagged(rows[2 * i + 1]), ElementsAre(follows(kChirp))) << "gain " << i;
  }
}

TEST_F(Interference, S15ADipOrAStepInGainOrADropoutLeavesAToneItsDriftAndStrength) {
  const Carrier tone{.start_hz = 500, .drift_hz_per_s = 1.3, .cn0_db_hz = 16};
  std::vector scenes(4, scene_of({tone}));
  for (size_t i = 10'000; i < 14'000; ++i) {
    scenes[0].samples[i] *= 0.1F;
    scenes[1].samples[i] *= 0.03F;
    scenes[2].samples[i] = 0;
  }
  for (size_t i = 18'000; i < scenes[3].samples.size(); ++i) scenes[3].samples[i] *= 100;
  for (const Rows& rows : rows_in(scenes)) {
    EXPECT_THAT(unflagged(rows), ElementsAre(AllOf(follows(tone), has_cn0_within_1_db_of(16))));
  }
}

TEST_F(Interference, S15NoiseThatCracklesMakesNoRow) {
  std::vector<Scene> scenes;
  for (const uint64_t seed : {11, 12, 13}) {
    Scene& scene = scenes.emplace_back(scene_of({}, seed, kWideRateHz, 8));
    for (std::complex<float>& sample : scene.samples) sample *= sample;
  }
  for (const Rows& rows : rows_in(scenes)) EXPECT_THAT(unflagged(rows), IsEmpty());
}

TEST_F(Interference, S15StaticCrashesMakeNoRowAndKeepTheTone) {
  std::vector scenes{scene_of({kChirp}, 1, kWideRateHz), scene_of({kChirp}, 2)};
  for (size_t i = 60'000; i < 60'400; ++i) scenes[0].samples[i] *= 100;
  // Evenly spaced, they look like a triplet in every bin.
  for (const uint64_t i : {1, 2, 3}) {
    add_crash(
        {.start_s = 3.7 * static_cast<double>(i), .length_s = 0.1, .peak_db = 60, .seed = 10 + i},
        kRateHz, scenes[1].samples);
  }
  for (const Rows& rows : rows_in(scenes))
    EXPECT_THAT(unflagged(rows), ElementsAre(follows(kChirp)));
}

TEST_F(Interference, S15WildSamplesMakeNoRowAndKeepTheTone) {
  std::vector scenes{scene_of({kChirp}, 1, kWideRateHz), scene_of({kChirp}, 2)};
  scenes[0].samples[60'000] = scenes[0].samples[60'001] = 1e6;
  for (const size_t i : {3'000, 11'111, 20'202, 29'000}) scenes[1].samples[i] = {-1e12, 1e9};
  for (const Rows& rows : rows_in(scenes))
    EXPECT_THAT(unflagged(rows), ElementsAre(follows(kChirp)));
}

TEST_F(Interference, S16TheDcLineIsReportedFlaggedAndHidesNoChirpThatCrossesIt) {
  // The weaker is 0.7 count in an RTL-SDR's 250 kHz, with noise of 12 counts. The band is split.
  const Carrier target{-4, 1, 17.7};
  const std::vector scenes{scene_of({target, {0, 0, 29.6}}, 1, 24'000, 8),
                           scene_of({target, {0, 0, 60}}, 2, 24'000, 8)};
  for (const Rows& rows :
       rows_in(scenes, {"--max-drift", "3", "--min-frequency", std::to_string(kCenterHz - 2000),
                        "--max-frequency", std::to_string(kCenterHz + 2000)})) {
    EXPECT_THAT(rows, UnorderedElementsAre(AllOf(follows({}), has_flag("dc")),
                                           AllOf(follows(target), has_no_flag())));
  }
}

// A beacon that flies straight past, 500 km away at the nearest.
struct SatellitePass {
  static constexpr double kNearestM = 500e3;
  static constexpr double kSpeedMPerS = 7400;

  double wavelength_m = 0;
  double nearest_s = 0;
  double offset_hz = 0;
  double cn0_db_hz = 0;

  [[nodiscard]] double range_m(double time_s) const {
    return std::hypot(kNearestM, kSpeedMPerS * (time_s - nearest_s));
  }
  [[nodiscard]] double frequency_hz(double time_s) const {
    return offset_hz -
           kSpeedMPerS * kSpeedMPerS * (time_s - nearest_s) / range_m(time_s) / wavelength_m;
  }
  [[nodiscard]] double drift_hz_per_s(double time_s) const {
    return -std::pow(kSpeedMPerS * kNearestM, 2) / std::pow(range_m(time_s), 3) / wavelength_m;
  }

  [[nodiscard]] Scene over(Scene scene) const {
    const double amplitude = std::sqrt(from_db(cn0_db_hz) / scene.rate_hz);
    for (size_t i = 0; i < scene.samples.size(); ++i) {
      const double time_s = static_cast<double>(i) / scene.rate_hz;
      const double turns = offset_hz * time_s - range_m(time_s) / wavelength_m;
      scene.samples[i] += std::complex<float>(std::polar(amplitude, 2 * std::numbers::pi * turns));
    }
    return scene;
  }
};

}  // namespace
}  // namespace chirpgrid::server
