// The flags that compare a row with others.

#include <gmock/gmock.h>

#include <random>

#include "server/signals/catalogue.h"
#include "tests/science/made_up_catalogue.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Flags : public testing::Test {
 protected:
  static constexpr SeenTone kCandidate{1000, -0.35};
  static constexpr SeenTone kLoud{1500, 1.3, 20'000};

  // The strongest first.
  std::vector<SignalRow> rows_of(RecordingId recording) {
    SignalQuery query;
    query.recording = recording;
    return list_signals(catalogue.db(), query);
  }
  std::optional<RecordingId> shown_in(RecordingId recording) {
    const SignalRow row = rows_of(recording).at(0);
    EXPECT_EQ(std::ranges::count(row.flags, Flag::kOffTarget), row.off_target_recording ? 1 : 0);
    return row.off_target_recording;
  }

  // For each row, the strongest first, the place of the one that it is an image of, or -1.
  std::vector<int> sources_in(RecordingId recording) {
    const std::vector<SignalRow> rows = rows_of(recording);
    std::vector<int> sources;
    for (const SignalRow& row : rows) {
      EXPECT_EQ(std::ranges::count(row.flags, Flag::kImage), row.image_of ? 1 : 0);
      const auto source = std::ranges::find(rows, row.image_of, &SignalRow::id);
      sources.push_back(source == rows.end() ? -1 : static_cast<int>(source - rows.begin()));
    }
    return sources;
  }
  std::vector<int> sources_among(const std::vector<SeenTone>& tones) {
    return sources_in(catalogue.observe({}, tones));
  }
  // In two channels that meet at the centre.
  std::vector<int> sources_across(const SeenTone& lower, const SeenTone& upper) {
    const RecordingId recording = catalogue.add_recording({.channels = 2});
    catalogue.stand(catalogue.add_unit(recording, {.channel = 0}, {lower}));
    catalogue.stand(catalogue.add_unit(recording, {.channel = 1}, {upper}));
    return sources_in(recording);
  }

  TempFolder root;
  MadeUpCatalogue catalogue{store::DataFolder(root.path())};
};

TEST_F(Flags, BroadbandBurstsAreFlagged) {
  const std::vector<SignalRow> rows = rows_of(catalogue.observe(
      {}, {{.drift_hz_per_s = 3, .cn0_hz = 900, .period_s = 0.1, .broadband = true}, kCandidate}));
  EXPECT_THAT(rows.at(0).flags, ElementsAre(Flag::kBroadband));
  EXPECT_THAT(rows.at(1).flags, IsEmpty());
}

TEST_F(Flags, S20OnlyScansNearInTimeCountAndTheNearestIsNamed) {
  const RecordingId on = catalogue.observe({.start_unix_s = 1e9}, {kCandidate});
  for (const double later_s : {270 * 86400.0, -86400.0, 1820.0, -1820.0}) {
    const RecordingId far = catalogue.observe({1e9 + later_s, 16, true}, {kCandidate});
    EXPECT_EQ(shown_in(on), std::nullopt) << later_s;
    EXPECT_EQ(shown_in(far), far);
  }
  for (const double later_s : {1810.0, -900.0, 300.0}) {
    const RecordingId nearer = catalogue.observe({1e9 + later_s, 16, true}, {kCandidate});
    EXPECT_EQ(shown_in(on), nearer) << later_s;
  }
  const std::optional<RecordingId> nearest = shown_in(on);
  catalogue.observe({1e9 + 60, 16, true}, {{1000, 2}});
  EXPECT_EQ(shown_in(on), nearest);
}

TEST_F(Flags, S20TheGapCountsFromTheEndOfALongRecording) {
  const RecordingId on = catalogue.add_recording({.start_unix_s = 0, .duration_s = 7200});
  catalogue.stand(catalogue.add_unit(on, {}, {kCandidate}));
  const RecordingId off = catalogue.observe({7300, 16, true}, {kCandidate});
  EXPECT_EQ(shown_in(on), off);
}

TEST_F(Flags, S20ARecordingWithNoStartIsNeverComparedWithOneThatHasOne) {
  const RecordingId undated = catalogue.observe({}, {kCandidate});
  const RecordingId dated = catalogue.observe({.start_unix_s = 1e9}, {kCandidate});
  catalogue.observe({2e9, 16, true}, {kCandidate});
  EXPECT_EQ(shown_in(undated), std::nullopt);
  const RecordingId unknown = catalogue.observe({.off_target = true}, {kCandidate});
  EXPECT_EQ(shown_in(dated), std::nullopt);
  EXPECT_EQ(shown_in(undated), unknown);
}

TEST_F(Flags, ScansOfOtherBandsDoNotCrowdOutTheOneThatShowsAFastTrack) {
  const SeenTone fast{3000, 40};
  const RecordingId on = catalogue.observe({.start_unix_s = 0}, {fast});
  for (int i = 1; i <= 30; ++i) {
    catalogue.add_recording({20, 16, true, 1, kMadeUpCenterHz + 1e6 * i});
  }
  const RecordingId off =
      catalogue.observe({300, 16, true, 1, kMadeUpCenterHz + 15'000}, {{15'100, 40.5}});
  EXPECT_EQ(shown_in(on), off);
}

TEST_F(Flags, G1TheWorkForARowDoesNotGrowWithTheProject) {
  int recordings = 0;
  const auto steps_with = [&](int wanted) {
    for (; recordings < wanted; ++recordings) {
      std::vector<SeenTone> tones = twenty_carriers(recordings);
      tones.push_back({2400.0 + 25 * recordings, 1});
      catalogue.observe({.off_target = recordings % 2 == 1}, tones);
    }
    return catalogue.sql_steps_of([&] {
      const std::vector<SignalRow> rows = list_signals(catalogue.db(), {});
      EXPECT_EQ(
          std::ranges::count(rows, std::optional<RecordingId>(), &SignalRow::off_target_recording),
          recordings / 2);
    });
  };
  const int64_t few = steps_with(10);
  EXPECT_LT(steps_with(60), 6.6 * static_cast<double>(few));
}

TEST_F(Flags, S17AnImageNamesItsSource) {
  EXPECT_THAT(sources_among({kLoud, {-1500, -1.3, 50}}), ElementsAre(-1, 0));
  EXPECT_THAT(sources_among({{700, 0, 9000}, {-700, 0, 50}}), ElementsAre(-1, 0));
  EXPECT_THAT(sources_among({{.start_hz = 700, .cn0_hz = 9000, .period_s = 0.3},
                             {.start_hz = -700, .cn0_hz = 50, .period_s = 0.6}}),
              ElementsAre(-1, 0));
}

TEST_F(Flags, S17SoDoesOneThatIsSeenOnlyWhereItsSourceHasCurvedAway) {
  const RecordingId recording = catalogue.add_recording({.duration_s = 64});
  for (int i = 0; i < 8; ++i) {
    catalogue.stand(catalogue.add_unit(recording, {8.0 * i, 8},
                                       {{3000, -10, 9000.0 - i, -0.5},
                                        {-3000, 10, 90, 0.5, {50, 53}},
                                        {-2970, 10, 60, 0.5, {34, 37}}}));
  }
  EXPECT_THAT(sources_in(recording), ElementsAre(-1, 0, -1));
}

TEST_F(Flags, S17ASignalThatDiffersInAnyOneWayIsNoImage) {
  for (const SeenTone& other : std::vector<SeenTone>{{-1503, -1.3, 50},
                                                     {-1502.6, 1.3, 50},
                                                     {-1500, -1.3, 9000},
                                                     {-1500, -1.3, 50, 0, {0, 16}, 0.3}}) {
    EXPECT_THAT(sources_among({kLoud, other}), ElementsAre(-1, -1)) << other.start_hz;
  }
  for (const double from_s : {0.0, 6.0}) {
    EXPECT_THAT(sources_among({{1500, 1.3, 20'000, 0, {0, 4}}, {-1500, -1.3, 50, 0, {from_s, 16}}}),
                ElementsAre(-1, -1));
  }
  catalogue.observe({}, {kLoud});
  EXPECT_THAT(sources_among({{-1500, -1.3, 50}}), ElementsAre(-1));
}

TEST_F(Flags, S17AToneAcrossFromAWideSignalIsNoImage) {
  EXPECT_THAT(
      sources_among({{.start_hz = 700, .cn0_hz = 9000, .vagueness_hz = 100}, {-700, 0, 50}}),
      ElementsAre(-1, -1));
}

TEST_F(Flags, S17CarriersThatLieOppositeAreNoImagesIfAStrongerOneHasNone) {
  std::vector<SeenTone> tones{{2210, 0, 90'000}, {900, 0, 9000}, {-900, 0, 50}};
  EXPECT_THAT(sources_among(tones), ElementsAre(-1, -1, -1));
  tones.push_back({-2210, 0, 500});
  EXPECT_THAT(sources_among(tones), ElementsAre(-1, -1, 0, 1));
}

TEST_F(Flags, S17ACrowdOfIndependentDriftersHasNoImages) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> within(-1, 1);
  std::vector<SeenTone> tones;
  tones.reserve(100);
  for (int i = 0; i < 100; ++i) {
    tones.push_back(
        {3900 * within(random), 4 * within(random), std::pow(10, 3 + 2 * within(random))});
  }
  EXPECT_THAT(sources_among(tones), testing::Each(-1));
}

TEST_F(Flags, S17AnAliasNamesItsSourceInTheNextChannel) {
  // Near the edge between them, it is hardly weaker.
  EXPECT_THAT(sources_across({-300, 1.3, 900}, {7700, 1.3, 600}), ElementsAre(-1, 0));
  EXPECT_THAT(sources_across({-7700, 1.3, 600}, {300, 1.3, 900}), ElementsAre(-1, 0));
  EXPECT_THAT(sources_across({-3000, 1.3, 9000}, {5000, 1.3, 50}), ElementsAre(-1, 0));
  EXPECT_THAT(sources_across({-3000, 1.3, 900}, {5000, 1.3, 600}), ElementsAre(-1, -1));
  EXPECT_THAT(sources_across({-300, 1.3, 900}, {7704, 1.3, 50}), ElementsAre(-1, -1));
  EXPECT_THAT(sources_across({-300, 1.3, 900}, {7702.6, -1.3, 50}), ElementsAre(-1, -1));
  // The receiver ahead of the filter bank mirrors about the middle of all channels.
  EXPECT_THAT(sources_across({-300, 1.3, 900}, {300, -1.3, 50}), ElementsAre(-1, 0));
}

}  // namespace
}  // namespace chirpgrid::server
