// Interference hides nothing and invents nothing, and strong signals are reported as they are.

#include <numbers>

#include "tests/injection/band_survey.h"
#include "tests/injection/interference.h"
#include "tests/science/observatory.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/reading.h"
#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid::server {
namespace {

using testing::AllOf;
using testing::Not;
using testing::UnorderedElementsAre;

MATCHER_P(has_flag, flag, "") { return std::ranges::count(arg.at("flags"), Rows(flag)) == 1; }

MATCHER(has_no_flag, "") { return arg.at("flags").empty(); }

MATCHER_P(has_cn0_within_1_db_of, cn0_db_hz, "") {
  const Rows given = arg.value("cn0_db_hz", Rows());
  *result_listener << "cn0_db_hz is " << given;
  return given.is_number() && std::abs(given.get<double>() - cn0_db_hz) < 1;
}

class Interference : public Observatory {
 protected:
  // The longest FFT is then 4.1 s, in which this chirp has about four times the threshold.
  static constexpr double kRateHz = 2000;
  static constexpr double kWideRateHz = 8000;  // Where clicks and bursts need room to do harm.
  static constexpr double kDurationS = 16;
  static inline const Carrier kChirp{.start_hz = 500, .drift_hz_per_s = 1.3, .cn0_db_hz = 13.9};

  static Scene scene_of(const std::vector<Carrier>& carriers, uint64_t seed = 1,
                        double rate_hz = kRateHz, double duration_s = kDurationS) {
    Scene scene(rate_hz, duration_s, {}, seed);
    for (const Carrier& carrier : carriers) add_carrier(carrier, rate_hz, scene.samples);
    return scene;
  }

  static testing::Matcher<const Rows&> follows(const Carrier& carrier) {
    return is_on({carrier.start_hz, carrier.drift_hz_per_s}, 1, 0.2);
  }
  static testing::Matcher<const Rows&> is_steady_row_of(const Carrier& carrier) {
    return AllOf(follows(carrier), has_flag("zero-drift"));
  }

  // Each scene is a recording of its own. Returns the rows of each, from the lowest frequency up.
  std::vector<Rows> rows_in(const std::vector<Scene>& scenes,
                            const Words& flags = {"--max-drift", "4"}) {
    for (size_t i = 0; i < scenes.size(); ++i) add("scene-" + std::to_string(i), scenes[i], flags);
    search();
    std::vector<Rows> rows(scenes.size(), Rows::array());
    for (const Rows& row : signals({"--sort", "frequency"})) {
      rows.at(row.at("recording_id").get<size_t>() - 1).push_back(row);
    }
    return rows;
  }

  static Rows those(const Rows& rows, const testing::Matcher<const Rows&>& matcher) {
    Rows kept = Rows::array();
    for (const Rows& row : rows) {
      if (matcher.Matches(row)) kept.push_back(row);
    }
    return kept;
  }
  static Rows unflagged(const Rows& rows) { return those(rows, has_no_flag()); }
};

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

TEST_F(Interference, S14AKeyedCarrierThatDoesDriftKeepsItsDrift) {
  const Carrier keyed{.start_hz = -500,
                      .drift_hz_per_s = 0.6,
                      .cn0_db_hz = 49,
                      .marks = periodic_marks(0, 0.37, 0.2, kDurationS)};
  EXPECT_THAT(rows_in({scene_of({keyed})})[0], ElementsAre(AllOf(follows(keyed), has_no_flag())));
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

TEST_F(Interference, S14PhaseKeyedSignalsKeepTheirDrift) {
  Draws draws(1);
  std::vector<Carrier> carriers{{-700, 2, 28}, {-200, -2, 35}, {500, 2, 45}};
  for (Carrier& carrier : carriers) {
    carrier.marks = periodic_marks(0, 0.25, 0.25, 8);
    for (Mark& mark : carrier.marks) mark.phase_rad = draws.one_in(2) ? std::numbers::pi : 0;
  }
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
  IqSamples sound = white_noise(std::ssize(speech.samples), 2);
  filter_in_place(band_filter_taps(8), sound);
  for (size_t i = 0; i < sound.size(); ++i) {
    const double time_s = static_cast<double>(i) / kWideRateHz;
    const double syllables = std::max(std::sin(9 * time_s) * std::sin(2.3 * time_s), 0.0);
    const double depth = 0.5 * syllables * sound[i].real();
    speech.samples[i] += std::complex<float>(depth * std::sqrt(from_db(75) / kWideRateHz) *
                                             std::polar(1.0, -1000 * std::numbers::pi * time_s));
  }
  const std::vector<Rows> rows = rows_in({scene_of({swinging}, 1, kWideRateHz), speech});
  ASSERT_THAT(rows[0], ElementsAre(AllOf(is_steady_row_of({700}), has_cn0_within_1_db_of(45))));
  EXPECT_EQ(rows[0][0]["type"], "spike");
  EXPECT_THAT(those(rows[1], Not(has_flag("broadband"))), ElementsAre(is_steady_row_of(voiced)));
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

}  // namespace
}  // namespace chirpgrid::server
