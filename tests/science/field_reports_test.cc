// What went wrong for the users of other searches, and real recordings with known answers.

#include "tests/science/observatory.h"
#include "tests/support/test_data.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "workunits/seti/split/unit_search.h"

namespace chirpgrid::server {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

class FieldReport : public Observatory {
 protected:
  // Channels of 1 kHz around kCenterHz, as a telescope records 4.2 s of them in two polarisations.
  // The second has the same tones, unless it is given its own.
  void add_guppi(const std::string& name, int channels, int sense,
                 const std::vector<MadeUpTone>& tones,
                 const std::vector<MadeUpTone>& in_second = {}) {
    std::string data;
    for (int channel = 0; channel < channels; ++channel) {
      const auto scene_of = [&](std::vector<MadeUpTone> seen, int seed) {
        for (MadeUpTone& tone : seen) {
          tone.start_hz -= sense * 1000 * (channel - (channels - 1) / 2.0);
        }
        return Scene(1000, 4.2, seen, seed);
      };
      const std::array pair{scene_of(tones, 2 * channel),
                            scene_of(in_second.empty() ? tones : in_second, 2 * channel + 1)};
      for (size_t i = 0; i < pair[0].samples.size(); ++i) {
        for (const Scene& scene : pair) {
          data.push_back(static_cast<char>(std::lround(20 * scene.samples[i].real())));
          data.push_back(static_cast<char>(std::lround(20 * scene.samples[i].imag()) * sense));
        }
      }
    }
    const GuppiCards cards{{"OBSFREQ", "1420"},
                           {"OBSNCHAN", std::to_string(channels)},
                           {"OBSBW", std::to_string(sense * channels * 0.001)}};
    output({"add", root.write(name, guppi_block(cards, data))});
  }

  static Scene with_faulty_iq(Scene scene) {
    for (std::complex<float>& sample : scene.samples) sample += 0.2F * std::conj(sample);
    return scene;
  }

  Rows signals_of(int recording) const {
    return signals({"--recording", std::to_string(recording)});
  }
};

TEST_F(FieldReport, S1ADescendingAxisGivesTheSameFrequencyAndSignedDrift) {
  const MadeUpTone chirp{.start_hz = 731.3, .drift_hz_per_s = -6.2, .power = 0.2};
  add_guppi("rising.raw", 2, 1, {chirp});
  add_guppi("falling.raw", 2, -1, {chirp});
  search();
  for (const int recording : {1, 2}) {
    EXPECT_THAT(signals_of(recording), ElementsAre(is_on(chirp, 0.24, 0.2)));
  }
}

TEST_F(FieldReport, S2TonesInTheFirstMiddleAndLastChannelComeBackWithinHalfABin) {
  const auto tones_of = [](int channels) {
    const double edge_hz = 500.0 * (channels - 1);
    return std::vector<MadeUpTone>{
        {-edge_hz - 201.17, 0, 0.1}, {77.4, 0, 0.1}, {edge_hz + 333.62, 0, 0.1}};
  };
  for (const int channels : {3, 4})
    add_guppi(std::to_string(channels) + ".raw", channels, 1, tones_of(channels));
  search();
  for (const int channels : {3, 4}) {
    const Rows rows = signals_of(channels - 2);
    std::vector<testing::Matcher<const Rows&>> expected;
    for (const MadeUpTone& tone : tones_of(channels)) {
      expected.push_back(is_on(tone, rows.at(0)["resolution_hz"].get<double>() / 2, 0.3));
    }
    EXPECT_THAT(rows, UnorderedElementsAreArray(expected));
  }
}

TEST_F(FieldReport, S3AnyLengthGivesTheSameDrift) {
  const MadeUpTone chirp{.start_hz = -120.4, .drift_hz_per_s = 1.37, .power = 0.2};
  for (const double duration_s : {12.7, 29.0, 150.0}) {
    add(std::to_string(duration_s), Scene(500, duration_s, {chirp}), {"--max-drift", "2"});
  }
  search();
  EXPECT_THAT(signals_of(1), ElementsAre(is_on(chirp, 0.25, 0.03)));
  EXPECT_THAT(signals_of(2), ElementsAre(is_on(chirp, 0.12, 0.01)));
  EXPECT_THAT(signals_of(3), ElementsAre(is_on(chirp, 0.06, 0.001)));
}

TEST_F(FieldReport, S4AHigherDriftLimitGivesTheSameRows) {
  const std::vector<MadeUpTone> tones{
      {-310, 0, 0.5}, {-110, 0, 0.03}, {90, 0.8, 0.2}, {290, -2.1, 0.03}};
  add("slow", Scene(1000, 16.4, tones), {"--max-drift", "4"});
  add("fast", Scene(1000, 16.4, tones, 2), {"--max-drift", "100"});
  search();
  std::vector<testing::Matcher<const Rows&>> expected;
  for (const MadeUpTone& tone : tones) expected.push_back(is_on(tone, 0.12, 0.03));
  for (const int recording : {1, 2}) {
    const Rows rows = signals_of(recording);
    EXPECT_THAT(rows, UnorderedElementsAreArray(expected));
    for (const Rows& row : rows) EXPECT_EQ(row["type"], "spike");
  }
}

TEST_F(FieldReport, S5AStrongSteadyToneDoesNotHideADriftingOne) {
  const MadeUpTone steady{.start_hz = 103.3, .power = 1};
  const MadeUpTone fast{.start_hz = 103.3, .drift_hz_per_s = -1.7, .power = 0.01};
  const MadeUpTone slow{.start_hz = 103.3, .drift_hz_per_s = 0.8, .power = 0.01};
  add("both", Scene(1000, 66, {steady, fast, slow}), {"--max-drift", "2"});
  search();
  EXPECT_THAT(signals(), UnorderedElementsAre(is_on(steady, 0.06, 0.002), is_on(fast, 0.06, 0.01),
                                              is_on(slow, 0.06, 0.01)));
}

TEST_F(FieldReport, S5NorDoesItInAShortRecording) {
  const MadeUpTone steady{.start_hz = 1003.3, .power = 0.5};
  const MadeUpTone chirp{.start_hz = 1003.3, .drift_hz_per_s = 3, .power = 0.005};
  add("both", Scene(10'000, 13, {steady, chirp}), {"--max-drift", "4"});
  search();
  EXPECT_THAT(signals(), UnorderedElementsAre(is_on(steady, 0.2, 0.02), is_on(chirp, 0.5, 0.05)));
}

TEST_F(FieldReport, S17AnIqImageIsFlaggedWithTheSignalThatItMirrors) {
  const MadeUpTone loud{.start_hz = 250, .drift_hz_per_s = 1.3, .power = 1};
  const MadeUpTone other{.start_hz = -120, .drift_hz_per_s = -1.3, .power = 0.07};
  add("image", with_faulty_iq(Scene(1000, 16.4, {loud, other})), {"--max-drift", "2"});
  search();
  const Rows rows = signals({"--sort", "frequency"});
  ASSERT_THAT(rows, ElementsAre(is_on({-250, -1.3}, 0.2, 0.05), is_on(other, 0.2, 0.05),
                                is_on({120, 1.3}, 0.2, 0.05), is_on(loud, 0.2, 0.05)));
  EXPECT_THAT(rows[0]["flags"], ElementsAre("image"));
  EXPECT_EQ(rows[0]["image_of_id"], rows[3]["id"]);
  EXPECT_EQ(rows[2]["image_of_id"], rows[1]["id"]);
  EXPECT_THAT(signals({"--unflagged"}), UnorderedElementsAre(rows[1], rows[3]));
  EXPECT_THAT(output({"export", "--format", "table"}), testing::HasSubstr("image of"));
}

TEST_F(FieldReport, S17SoIsTheAliasInTheNextGuppiChannel) {
  const MadeUpTone loud{.start_hz = -80, .drift_hz_per_s = 3, .power = 0.6};
  const MadeUpTone alias{.start_hz = 920, .drift_hz_per_s = 3, .power = 0.1};
  add_guppi("leaky.raw", 2, -1, {loud, alias});
  search();
  const Rows rows = signals();
  ASSERT_THAT(rows, ElementsAre(is_on(loud, 0.24, 0.3), is_on(alias, 0.24, 0.3)));
  EXPECT_THAT(rows[0]["flags"], IsEmpty());
  EXPECT_EQ(rows[1]["image_of_id"], rows[0]["id"]);
}

TEST_F(FieldReport, ARowHasItsStrengthAndThePolarisationInWhichItIsStrongest) {
  add_guppi("two.raw", 1, 1, {{-210, 0, 0.1}, {130, 0, 0.04}}, {{-210, 0, 0.04}, {130, 0, 0.1}});
  search();
  const Rows rows = signals({"--sort", "frequency"});
  ASSERT_EQ(rows.size(), 2);
  for (const int polarisation : {0, 1}) {
    EXPECT_EQ(rows[polarisation]["polarisation"], polarisation);
    EXPECT_NEAR(rows[polarisation]["cn0_db_hz"], 10 * std::log10(0.1 * 1000), 1);
  }
}

TEST_F(FieldReport, S20AnOffTargetScanOfAnotherNightFlagsNothing) {
  const auto add_scan = [&](const std::string& name, const std::string& start, int seed) {
    Words flags{"--max-drift", "1", "--start", start};
    if (name != "on") flags.emplace_back("--off-target");
    add(name, Scene(500, 8.2, {{100, -0.7, 0.1}}, seed), flags);
    search();
  };
  add_scan("on", "2025-06-01T00:00:00Z", 1);
  add_scan("later", "2026-03-01T00:00:00Z", 2);
  EXPECT_THAT(signals_of(1).at(0)["flags"], IsEmpty());
  add_scan("next", "2025-06-01T00:05:00Z", 3);
  EXPECT_THAT(signals_of(1).at(0)["flags"], ElementsAre("off-target"));
  EXPECT_EQ(signals_of(1).at(0)["off_target_recording_id"], 3);
}

// A second and a half of a band that is split in four.
class SplitBand : public FieldReport {
 protected:
  static constexpr double kRateHz = 30'000;
  static constexpr double kDurationS = 1.5;
  static constexpr double kMaxDriftHzPerS = 200;

  static StreamLayout layout() {
    const std::array streams{made_up_stream(kRateHz, kDurationS)};
    SearchSettings settings;
    settings.max_drift_hz_per_s = kMaxDriftHzPerS;
    return lay_out(streams, settings).streams.at(0);
  }
  void search_scene(const Scene& scene) {
    add("wide", scene, {"--max-drift", std::to_string(kMaxDriftHzPerS)});
    search();
  }
};

TEST_F(SplitBand, S6TheDcLineIsFlaggedAndAToneAtASubBandsCentreIsFound) {
  const MadeUpTone central{.start_hz = layout().band_center_hz(1), .power = 0.05};
  ASSERT_GT(std::abs(central.start_hz), 1000);
  Scene scene(kRateHz, kDurationS, {central});
  for (std::complex<float>& sample : scene.samples) sample += std::complex<float>(0.4, -0.3);
  search_scene(scene);
  const Rows rows = signals();
  ASSERT_THAT(rows, ElementsAre(is_on({}, 1.2, 2), is_on(central, 1.2, 2)));
  EXPECT_THAT(rows[0]["flags"], ElementsAre("zero-drift", "dc"));
  EXPECT_THAT(rows[1]["flags"], ElementsAre("zero-drift"));
}

TEST_F(SplitBand, S7OneSignalIsOneRowAcrossSubBandsAndOverlaps) {
  const StreamLayout bands = layout();
  ASSERT_GT(bands.slots, 1);
  const MadeUpTone crossing{
      .start_hz = bands.place(2, 0).usable.low_hz - 140, .drift_hz_per_s = 190, .power = 0.3};
  const MadeUpTone between{.start_hz = (bands.band_center_hz(2) + bands.band_center_hz(3)) / 2,
                           .power = 0.03};
  search_scene(Scene(kRateHz, kDurationS, {crossing, between}));
  const Rows rows = signals();
  ASSERT_THAT(rows, ElementsAre(is_on(crossing, 1.2, 2), is_on(between, 1.2, 2)));
  EXPECT_THAT(rows[0]["flags"], IsEmpty());
  for (const Rows& row : rows) {
    std::set<std::string> units;
    for (const Rows& detection : signals({"--detections"})) {
      if (detection["signal_id"] == row["id"]) units.insert(detection["unit"]);
    }
    EXPECT_GT(units.size(), bands.slots);
  }
}

class RealRecording : public Observatory {
 protected:
  void SetUp() override {
    if (!test_data_folder()) GTEST_SKIP() << "no folder of test data";
  }
  Rows signals_in(const std::string& name, Words flags) {
    flags.insert(flags.begin(), {"add", *test_data_folder() / "radio" / name});
    output(flags);
    search();
    return signals();
  }
};

TEST_F(RealRecording, TheSatellitesCurvedCarrierIsTheOneRow) {
  const Rows rows = signals_in("by701_squared.sigmf-meta", {"--max-drift", "150"});
  ASSERT_EQ(rows.size(), 1) << rows;
  const Rows& top = rows[0];
  EXPECT_THAT(top["drift_hz_per_s"].get<double>(),
              testing::AllOf(testing::Ge(-124), testing::Le(-117)));
  // Between three measurements of the file. The carrier strays some Hz from any smooth curve.
  const double t = top["time_s"];
  const double measured_hz = t < 6.711
                                 ? std::lerp(-937.6, -1427.5, (t - 2.517) / (6.711 - 2.517))
                                 : std::lerp(-1427.5, -2033.7, (t - 6.711) / (11.744 - 6.711));
  EXPECT_NEAR(top["frequency_hz"], measured_hz, 6);
  EXPECT_EQ(top["type"], "spike");
  EXPECT_EQ(top["frequency_is_offset"], true);
  EXPECT_GT(top["last_s"].get<double>() - top["first_s"].get<double>(), 9);
}

TEST_F(RealRecording, Dcf77IsAt77500Hz) {
  const Rows rows = signals_in("20200813T065220Z_77500_pa0rdt_iq.wav", {"--max-drift", "1"});
  EXPECT_NEAR(rows.at(0)["frequency_hz"], 77'500, 0.05);
  EXPECT_THAT(rows[0]["flags"], Contains("zero-drift"));
  // Its phase is keyed by a code that repeats each second, which makes faint lines at whole hertz.
  const auto is_chip_line = [](const Rows& row) {
    const double offset_hz = row["frequency_hz"].get<double>() - 77'500;
    return std::abs(offset_hz) > 1 && std::abs(std::remainder(offset_hz, 1)) < 0.06;
  };
  EXPECT_LE(std::ssize(rows) - std::ranges::count_if(rows, is_chip_line), 2) << rows;
  EXPECT_THAT(signals({"--unflagged"}), testing::IsEmpty());
}

TEST_F(RealRecording, VoyagersStrongestLineIsTheTopRow) {
  const Rows rows =
      signals_in("voyager1_sideband.c64", {"--sample-rate", "1674.107143", "--max-drift", "1"});
  EXPECT_NEAR(rows.at(0)["frequency_hz"], -160.35, 0.2);
}

TEST_F(RealRecording, TheStrongestMorseStationIsTheTopRow) {
  const Rows rows = signals_in("SDRSharp_20130919_004154Z_14053kHz_IQ.wav", {"--max-drift", "1"});
  EXPECT_NEAR(rows.at(0)["frequency_hz"], 14'053'000 + 5600.88, 1);
}

}  // namespace
}  // namespace chirpgrid::server
