// Labels stay with their signals as results come and go.

#include <gmock/gmock.h>

#include "server/signals/catalogue.h"
#include "server/store/signals/labels.h"
#include "tests/science/made_up_catalogue.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid::server {
namespace {

class LabelUpkeep : public testing::Test {
 protected:
  UnitSignals standing_unit(double start_s, const std::vector<SeenTone>& tones) {
    UnitSignals unit = made_up.add_unit(recording, {.start_s = start_s, .duration_s = 100}, tones);
    made_up.stand(unit);
    return unit;
  }
  std::vector<SignalRow> rows(SignalOrder order = SignalOrder::kTime,
                              std::vector<Label> labels = {}) {
    SignalQuery query;
    query.order = order;
    query.descending = false;
    query.labels = std::move(labels);
    return list_signals(made_up.db(), query);
  }
  std::vector<std::string> notes(SignalOrder order = SignalOrder::kTime) {
    std::vector<std::string> all;
    for (const SignalRow& row : rows(order)) all.push_back(row.note);
    return all;
  }
  void label(const SignalRow& row, Label label, const std::string& note) {
    store::save_label(made_up.db(), row, {label, note}, Time());
  }

  TempFolder root;
  MadeUpCatalogue made_up{store::DataFolder(root / "server")};
  RecordingId recording = made_up.add_recording({.duration_s = 600});
};

TEST_F(LabelUpkeep, MergingKeepsBothNotesAndSplittingGivesEachBack) {
  // The later part is stronger, so it keeps the id in a split, though that was the earlier part's.
  standing_unit(0, {{100, 0.5, 100}});
  standing_unit(500, {{100, 0.5, 900}});
  label(rows().at(0), Label::kInterference, "early");
  label(rows().at(1), Label::kCandidate, "late");

  std::vector<UnitSignals> bridge;
  for (const double start_s : {100, 200, 300, 400})
    bridge.push_back(standing_unit(start_s, {{100, 0.5, 50}}));
  EXPECT_THAT(notes(),
              testing::ElementsAre("late\nMerged with a signal labelled interference: early"));
  EXPECT_EQ(rows(SignalOrder::kTime, {Label::kCandidate}).size(), 1);
  EXPECT_EQ(rows(SignalOrder::kTime, {Label::kInterference, Label::kNone}).size(), 0);

  for (const UnitSignals& unit : bridge) made_up.fall(unit);
  EXPECT_THAT(notes(), testing::ElementsAre("early", "late"));
}

TEST_F(LabelUpkeep, ARecalledSignalGetsItsLabelBackFromAnyUnit) {
  const UnitSignals first = standing_unit(0, {{100, 0.5}});
  const SignalRow labelled = rows().at(0);
  label(labelled, Label::kCandidate, "mine");
  made_up.fall(first);
  made_up.stand(first);
  EXPECT_THAT(notes(), testing::ElementsAre("mine"));

  made_up.fall(first);
  EXPECT_THAT(rows(), testing::IsEmpty());
  // Neither a neighbour, a track that crosses there, nor the same tone in another recording is it.
  const double crossing_hz = 100 + labelled.signal.time_s;
  const UnitSignals others = standing_unit(0, {{104, 0.5}, {crossing_hz, -0.5}});
  made_up.observe({.duration_s = 100}, {{100, 0.5}});
  EXPECT_THAT(notes(), testing::ElementsAre("", "", ""));
  made_up.fall(others);

  standing_unit(0, {{96, 0.5}, {100.01, 0.5}});
  const std::vector<SignalRow> found = rows(SignalOrder::kTime, {Label::kCandidate});
  ASSERT_EQ(found.size(), 1);
  EXPECT_NE(found[0].id, labelled.id);
  EXPECT_NEAR(found[0].signal.frequency_hz, labelled.signal.frequency_hz, 0.1);
}

TEST_F(LabelUpkeep, ACurvedTrackIsKnownAgainWhereverItIsStrongest) {
  const auto pass = [&](double early_cn0_hz, double late_cn0_hz) {
    std::vector<UnitSignals> units;
    for (const auto& [start_s, cn0_hz] :
         {std::pair(0, early_cn0_hz), {100, 50}, {200, late_cn0_hz}})
      units.push_back(
          made_up.add_unit(recording, {1.0 * start_s, 100}, {{100, 0.5, cn0_hz, -0.002}}));
    return units;
  };
  const std::vector<UnitSignals> first = pass(900, 100);
  for (const UnitSignals& unit : first) made_up.stand(unit);
  ASSERT_EQ(rows().size(), 1);
  label(rows()[0], Label::kKnownSource, "a satellite");
  for (const UnitSignals& unit : first) made_up.fall(unit);
  const std::vector<UnitSignals> second = pass(100, 900);
  for (const int i : {2, 1, 0}) made_up.stand(second[i]);
  EXPECT_THAT(notes(), testing::ElementsAre("a satellite"));
}

}  // namespace
}  // namespace chirpgrid::server
