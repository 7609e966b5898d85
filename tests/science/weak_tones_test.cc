// Tones that only a sum along their path shows, from `add` to `export`.

#include "tests/science/interference_fixture.h"
#include "workunits/dsp/fft.h"
#include "workunits/split/layout.h"

namespace chirpgrid::server {
namespace {

using testing::UnorderedElementsAreArray;

class WeakTones : public Interference {
 protected:
  // Through the middle of the recording.
  static MadeUpTone tone_of(double middle_hz, double drift_hz_per_s, double cn0_hz, double rate_hz,
                            double duration_s) {
    return {middle_hz - drift_hz_per_s * duration_s / 2, drift_hz_per_s, cn0_hz / rate_hz};
  }

  static auto one_row_each(const std::vector<MadeUpTone>& tones, double within_hz,
                           double within_hz_per_s) {
    std::vector<testing::Matcher<const Rows&>> rows;
    rows.reserve(tones.size());
    for (const MadeUpTone& tone : tones)
      rows.push_back(AllOf(is_on(tone, within_hz, within_hz_per_s), has_no_flag()));
    return UnorderedElementsAreArray(rows);
  }
};

TEST_F(WeakTones, FiveMinutesShowWhatNoSpectrumDoesEvenWhereTonesCross) {
  std::vector<MadeUpTone> tones;
  for (const double drift : {-0.97, -0.3, 0.05, 0.62})
    tones.push_back(tone_of(100 * drift, drift, 0.4, 1000, 300));
  tones.push_back(tone_of(62, -0.5, 4, 1000, 300));
  const Scene scene(1000, 300, tones);
  const Rows rows = rows_in({scene}, {"--max-drift", "1", "--searches", "spikes"})[0];
  EXPECT_THAT(rows, one_row_each(tones, 0.1, 0.002));

  add("alone", Scene(1000, 300, {tones[0]}),
      {"--max-drift", "1", "--searches", "spikes", "--longest-sum", "0"});
  search();
  EXPECT_EQ(signals().size(), tones.size());
}

// Rows of 1.7 s make units of 14 s, so these paths pass through three slots and two bands.
TEST_F(WeakTones, AToneLosesNothingBetweenBandsOrSlots) {
  constexpr double kWideHz = 24000;
  const Stream stream = made_up_stream(kWideHz, 30);
  const StreamLayout layout = lay_out_units({&stream, 1}, {60, 2}, {}).streams[0];
  ASSERT_GE(layout.slots, 3);
  const double edge_hz = (layout.band_center_hz(1) + layout.band_center_hz(2)) / 2;
  const std::vector tones{tone_of(edge_hz, 55, 5, kWideHz, 30),
                          tone_of(edge_hz + 3, -1.5, 5, kWideHz, 30),
                          tone_of(edge_hz - 300, -40, 5, kWideHz, 30)};
  const Rows rows = rows_in({Scene(kWideHz, 30, tones)},
                            {"--max-drift", "60", "--longest-fft", "2", "--searches", "spikes"})[0];
  EXPECT_THAT(rows, one_row_each(tones, 1, 0.1));
  for (const Rows& row : rows) {
    EXPECT_THAT(row, has_cn0_within_1_db_of(to_db(5)));
    EXPECT_GT(row.at("last_s").get<double>() - row.at("first_s").get<double>(), 29);
  }
}

TEST_F(WeakTones, MaskedTimeAddsNoNoiseAndComesOffTheStatedDepth) {
  const std::vector tones{tone_of(100, 0.2, 0.8, 500, 300), tone_of(-80, -0.1, 0.8, 500, 300)};
  Scene scene(500, 300, tones);
  std::fill(scene.samples.begin() + 30'000, scene.samples.begin() + 120'000, 0);
  const Rows rows = rows_in({scene}, {"--max-drift", "0.3", "--searches", "spikes"})[0];
  EXPECT_THAT(rows, one_row_each(tones, 0.1, 0.002));
  const Rows search = Rows::parse(output({"export", "--searches", "--format", "json"})).at(0);
  EXPECT_NEAR(search.at("summed_s").get<double>(), 120, 2);
  EXPECT_NEAR(search.at("weakest_cn0_db_hz").get<double>(), -5, 1);
}

TEST_F(WeakTones, NotchesInTheNoiseMakeNoRow) {
  constexpr size_t kSamples = 1 << 19;
  IqSamples bins = white_noise(kSamples, 2);
  for (size_t bin = 0; bin < kSamples; ++bin)
    bins[bin] *= (bin % 100'000 < 5000 ? 0.2F : 1) / std::sqrt(1.0F * kSamples);
  Scene scene(2000, 0);
  scene.samples.resize(kSamples);
  fourier_transform(bins, ExponentSign::kPositive, scene.samples);
  EXPECT_THAT(rows_in({scene}, {"--max-drift", "0.1", "--searches", "spikes"})[0],
              testing::IsEmpty());
}

TEST_F(WeakTones, ACurvedOrBriefToneIsStillOneRow) {
  std::vector<Scene> scenes;
  for (const double cn0_hz : {2.0, 5.0, 12.0}) {
    const Carrier curved{
        .start_hz = 50, .drift_hz_per_s = 0.2, .cn0_db_hz = to_db(cn0_hz), .wander_hz = {0.5, 90}};
    const Carrier brief{
        .start_hz = -50, .drift_hz_per_s = -0.3, .cn0_db_hz = to_db(cn0_hz), .marks = {{40, 75}}};
    scenes.push_back(scene_of({curved, brief}, scenes.size(), 500, 110));
  }
  for (const Rows& rows : rows_in(scenes, {"--max-drift", "0.5", "--searches", "spikes"}))
    EXPECT_THAT(rows,
                UnorderedElementsAre(is_on({50, 0.2}, 1, 0.05), is_on({-50, -0.3}, 0.3, 0.03)));
}

// Fails unless each carrier has at most one row, and `least` of them have one.
void expect_a_row_each(const Rows& rows, const std::vector<Carrier>& carriers, size_t least) {
  for (const Carrier& carrier : carriers) {
    const auto is_its_own = [&](const Rows& row) {
      return testing::Value(row, is_on({carrier.start_hz, carrier.drift_hz_per_s}, 60, 3));
    };
    EXPECT_LE(std::ranges::count_if(rows, is_its_own), 1) << carrier.start_hz << rows;
  }
  EXPECT_GE(rows.size(), least) << rows;
  EXPECT_LE(rows.size(), carriers.size()) << rows;
}

TEST_F(WeakTones, AFaintCurveThatShowsOnlyNowAndThenIsOneRow) {
  std::vector<Carrier> curves;
  for (int i = 0; i < 16; ++i)
    curves.push_back({220.0 * i - 1650, 0.03 * i - 0.2, 3.5, {}, {20, 400, 0.4 * i}});
  expect_a_row_each(
      rows_in({scene_of(curves, 1, 4000, 110)}, {"--max-drift", "1", "--searches", "spikes"})[0],
      curves, 10);
}

TEST_F(WeakTones, AFaintToneBeyondTheDriftLimitIsOneRow) {
  std::vector<Carrier> tones;
  for (int i = 0; i < 12; ++i) tones.push_back({300.0 * i - 1800, 1.05 + 0.03 * i, 9 + 0.2 * i});
  expect_a_row_each(
      rows_in({scene_of(tones, 1, 4000, 110)}, {"--max-drift", "1", "--searches", "spikes"})[0],
      tones, 10);
}

TEST_F(WeakTones, TheKeyingLinesOfFaintMorseGiveNoRowsOfTheirOwn) {
  Draws draws(5);
  std::vector<Carrier> keyed;
  for (int i = 0; i < 6; ++i) {
    keyed.push_back({.start_hz = 300.0 * i - 750,
                     .cn0_db_hz = 14.0 + i,
                     .marks = morse_marks(15 + 2 * i, 110, draws)});
  }
  const Rows rows =
      rows_in({scene_of(keyed, 1, 2000, 110)}, {"--max-drift", "1", "--searches", "spikes"})[0];
  expect_a_row_each(rows, keyed, keyed.size());
  EXPECT_THAT(rows, testing::Each(has_flag("zero-drift")));
}

TEST_F(WeakTones, InterferenceHidesNoneAndMakesNone) {
  Draws draws(3);
  const Carrier morse{
      .start_hz = -200, .cn0_db_hz = 50, .marks = morse_marks(20, 110, draws), .edge_s = 0.005};
  Scene scene = scene_of({{.start_hz = 120, .cn0_db_hz = 70},
                          {.start_hz = 300, .cn0_db_hz = 40, .fading_db = {6, 9}},
                          morse},
                         1, 1000, 110);
  const std::vector tones{tone_of(120, 0.4, 0.8, 1000, 110), tone_of(-30, -0.25, 0.8, 1000, 110)};
  for (const MadeUpTone& tone : tones) add_tone(tone, 1000, scene.samples);
  add_crash({.start_s = 50, .length_s = 0.4, .peak_db = 40}, 1000, scene.samples);
  EXPECT_THAT(unflagged(rows_in({scene}, {"--max-drift", "0.5"})[0]),
              one_row_each(tones, 0.1, 0.005));
}

}  // namespace
}  // namespace chirpgrid::server
