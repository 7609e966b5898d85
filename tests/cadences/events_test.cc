// Made-up cadences go through both programs, as users run them.

#include "server/signals/events.h"

#include <png.h>

#include "tests/cadences/made_up_cadence.h"
#include "tests/science/observatory.h"

namespace chirpgrid::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr double kSourceHz = 400;
constexpr double kFaintInterferenceHz = 2000;

class Events : public Observatory {
 protected:
  void make_voltages() {
    cadence = {.of_voltages = true, .scan_s = 16, .gap_s = 30, .width_hz = 3200};
    depth_hz = 1.7;
    flags = {"--max-drift", "0.5", "--searches", "spikes"};
  }

  // The strengths are shares of the search's depth.
  Transmitter line(double middle_hz, double drift_hz_per_s, std::vector<double> strengths) const {
    for (double& strength : strengths) strength *= depth_hz;
    return on_a_line(middle_hz, cadence.middle_s(), drift_hz_per_s, std::move(strengths));
  }

  void plant_a_source_and_interference() {
    cadence.transmitters = {line(kSourceHz, 0.2, {3, 0}),
                            line(800, -0.1, {0, 0, 4, 0, 0, 0}),  // A one-off.
                            line(1200, 0, {30}),
                            shifted(line(1600, 0.15, {3}), {0, 40, 0, -25, 0, 70}),
                            line(kFaintInterferenceHz, -0.2, {3, 0.6}),
                            shifted(line(2600, 0.1, {3, 0.8}), {0, 15, 0, -25, 0, 20})};
  }

  static Words joined(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  [[nodiscard]] ProcessResult search_here(const Words& words) const {
    return run_process(joined(
        joined({built_program("gpuclient"), "search", "--device", "cpu", "--threads", "1"}, flags),
        words));
  }
  [[nodiscard]] Rows events_here(const Words& words) const {
    const ProcessResult result = search_here(joined(words, {"--events", "--json"}));
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return Rows::parse(result.out);
  }
  void add_and_search(const Words& words) {
    output(joined(joined({"add"}, flags), words));
    search();
  }
  [[nodiscard]] Rows events(const Words& words = {}) const {
    return signals(joined({"--events"}, words));
  }
  Words files() { return cadence.write(root / "scans"); }

  // Where the event's track is in the middle of the cadence, to the nearest 100 Hz.
  [[nodiscard]] std::vector<double> places_of(const Rows& rows) const {
    std::vector<double> places;
    for (const Rows& row : rows) {
      const int scan = row["recording"].get<std::string>().at(1) - '0';
      const double to_middle_s =
          cadence.middle_s() - cadence.start_of(scan) - row["time_s"].get<double>();
      const double hz = row["frequency_hz"].get<double>() - cadence.low_hz +
                        row["drift_hz_per_s"].get<double>() * to_middle_s;
      places.push_back(100 * std::round(hz / 100));
    }
    std::ranges::sort(places);
    return places;
  }

  void expect_only_the_source() {
    plant_a_source_and_interference();
    const Words paths = files();
    add_and_search(paths);
    for (const Rows& rows : {events(), events_here(paths)}) {
      ASSERT_THAT(places_of(rows), ElementsAre(kSourceHz));
      EXPECT_EQ(rows[0]["sightings"], Rows({"on:listed", "off:absent", "on:listed", "off:absent",
                                            "on:listed", "off:absent"}));
      EXPECT_EQ(rows[0]["id"], rows[0]["signal_ids"][0]);
      const Rows& scans = rows[0]["scans"];
      EXPECT_EQ(rows[0]["off_target_sigmas"],
                std::max({scans[1]["sigmas"], scans[3]["sigmas"], scans[5]["sigmas"]}));
      EXPECT_GT(rows[0]["off_target_odds"].get<double>(), 0);
    }
    EXPECT_THAT(places_of(events({"--min-scans", "1"})), ElementsAre(kSourceHz, 800));
    // No list could have vetoed the faint interference.
    EXPECT_THAT(places_of(signals({"--without", "off-target"})),
                testing::IsSupersetOf(std::vector(3, kFaintInterferenceHz)));
  }

  void expect_sources_among_neighbours() {
    const double crossing_hz =
        1200 + 0.3 * (cadence.start_of(1) + cadence.scan_s / 2 - cadence.middle_s());
    const double curvature = 0.06 / cadence.start_of(6);
    cadence.transmitters = {line(400, 0.1, {3, 0}),
                            line(450, 0.1, {5}),  // A source with a carrier beside it,
                            line(1200, 0.3, {3, 0}),
                            line(crossing_hz, 0, {2}),  // and one across it.
                            line(2000, -0.2, {0.7, 0, 3, 0, 3, 0}),
                            {[=, middle_s = cadence.middle_s()](double time_s, int) {
                               return 2700 + (0.3 + curvature / 2 * (time_s - middle_s)) *
                                                 (time_s - middle_s);
                             },
                             {1000 * depth_hz, 0}}};
    const Rows rows = events_here(files());
    EXPECT_THAT(places_of(rows), ElementsAre(400, 1200, 2000, 2700));
  }

  // For each panel, the mean brightness of the pixels on its track.
  [[nodiscard]] std::vector<double> brightness_on_track() const {
    sqlite::Database db = folder.open();
    std::vector<double> means;
    for (const EventPanel& panel : draw_event(db, folder, list_events(db, folder, {}).at(0))) {
      png_image image{};
      image.version = PNG_IMAGE_VERSION;
      EXPECT_TRUE(png_image_begin_read_from_memory(&image, panel.png.data(), panel.png.size()));
      image.format = PNG_FORMAT_GRAY;
      std::vector<uint8_t> grey(size_t{image.width} * image.height);
      png_image_finish_read(&image, nullptr, grey.data(), 0, nullptr);
      const auto& track = panel.plots.waterfall().track();
      double& mean = means.emplace_back();
      for (size_t y = 0; y < image.height; ++y) {
        const double x = std::lerp(track.x(0), track.x(track.x_size() - 1),
                                   (static_cast<double>(y) + 0.5) / image.height);
        mean +=
            grey.at(y * image.width + static_cast<size_t>(x * image.width)) / 255.0 / image.height;
      }
    }
    return means;
  }

  void expect_a_strong_source_in_its_picture() {
    cadence.transmitters = {line(kSourceHz, 0.2, {100, 0})};
    add_and_search(files());
    ASSERT_THAT(events(), SizeIs(1));
    const auto bright = testing::Gt(0.7);
    const auto dark = testing::Lt(0.4);
    EXPECT_THAT(brightness_on_track(), ElementsAre(bright, dark, bright, dark, bright, dark));
  }

  MadeUpCadence cadence{.width_hz = 3200};
  double depth_hz = 0.65;  // As the search states it.
  Words flags{"--max-drift", "0.5"};
};

TEST_F(Events, OnlyTheSourceIsOneInFilterbanks) { expect_only_the_source(); }

TEST_F(Events, OnlyTheSourceIsOneInVoltages) {
  make_voltages();
  expect_only_the_source();
}

TEST_F(Events, NeighboursBendsAndFadesHideNoSourceInFilterbanks) {
  expect_sources_among_neighbours();
}

TEST_F(Events, NeighboursBendsAndFadesHideNoSourceInVoltages) {
  make_voltages();
  expect_sources_among_neighbours();
}

TEST_F(Events, FarStraysVetoOnlyTheTrackThatBestExplainsThem) {
  cadence.width_hz = 9000;
  cadence.transmitters = {shifted(line(1300, 0.1, {3}), {0, 250, 0, -330, 0, -260}),
                          line(1900, 0.1, {3, 0}),  // All three strays are within its reach too.
                          line(4000, 0.1, {3, 0}),
                          line(4400, 0.1, {0, 3}),  // A carrier that is only seen off target.
                          line(7000, 0.1, {3, 0}),
                          shifted(line(7000, 0.1, {0, 3, 0, 3, 0, 0}), {0, 400, 0, -500, 0, 0})};
  EXPECT_THAT(places_of(events_here(files())), ElementsAre(1900, 4000, 7000));
}

TEST_F(Events, ThePiecesOfAWanderingTrackAreNoOneOffs) {
  cadence.transmitters = {shifted(line(800, 0.1, {3}), {0, 70, 60, -50, -60, -70}),
                          line(2400, 0.1, {0, 0, 0, 0, 3, 0}),
                          line(2460, 0.1, {3})};  // A true one-off keeps its place beside this.
  EXPECT_THAT(places_of(events_here(joined(files(), {"--min-scans", "1"}))), ElementsAre(2400));
}

TEST_F(Events, ThePiecesOfASwingingSignalAreNoOneOffs) {
  cadence.transmitters = {
      {[](double time_s, int) { return 800 + 60 * std::sin(time_s / 70); }, {30 * depth_hz}},
      line(2400, 0.1, {0, 0, 0, 0, 3, 0})};
  flags = {"--max-drift", "2"};
  EXPECT_THAT(places_of(events_here(joined(files(), {"--min-scans", "1"}))), ElementsAre(2400));
}

TEST_F(Events, ThePictureOfFilterbanksShowsWhatCleaningTook) {
  expect_a_strong_source_in_its_picture();
}

TEST_F(Events, ThePictureOfVoltagesShowsWhatCleaningTook) {
  make_voltages();
  expect_a_strong_source_in_its_picture();
}

TEST_F(Events, TheyOutlastTheFilesTheSamplesAndANewSearch) {
  plant_a_source_and_interference();
  add_and_search(files());
  output({"recording", "search", "2", "--max-drift", "0.4"});
  search();
  std::filesystem::remove_all(root / "scans");
  const Rows before = events();
  ASSERT_THAT(places_of(before), ElementsAre(kSourceHz));
  for (const char* id : {"1", "2", "3", "4", "5", "6", "2"})
    output({"recording", "free", id, "--force"});
  EXPECT_EQ(events(), before);

  output({"recording", "remove", "1", "--yes"});
  const Rows rest = events();
  ASSERT_THAT(places_of(rest), ElementsAre(kSourceHz));
  EXPECT_EQ(rest[0]["id"], before[0]["signal_ids"][1]);
  output({"recording", "label", "2", "--on-target"});
  EXPECT_THAT(events(), IsEmpty());
}

TEST_F(Events, AScanThatCouldNotSeeTheTrackIsNoEvidence) {
  cadence.transmitters = {line(kSourceHz, 0.2, {3, 0})};
  const Words paths = files();
  add_and_search({paths[0], paths[2], paths[4]});
  EXPECT_THAT(events(), IsEmpty());  // They make no cadence yet.
  add_and_search({paths[1], "--min-frequency", "1420.002M"});
  EXPECT_THAT(run(joined({"add", paths[3]}, flags)).err, HasSubstr("3 on target (A) and 2 off"));
  EXPECT_THAT(events(), IsEmpty());
  EXPECT_EQ(events({"--min-scans", "3"}).at(0)["caveat"], "unsearched in A3; uncovered in A1");
  search();
  const Rows rows = events();
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_EQ(rows[0]["clear_scans"], 1);
  EXPECT_EQ(rows[0]["caveat"], "uncovered in A1");
}

TEST_F(Events, EachCadenceHasItsOwnOffTargetScans) {
  cadence.transmitters = {line(kSourceHz, 0, {3, 0})};
  files();
  cadence.target = "E";
  cadence.start_s = cadence.start_of(6);
  cadence.seed = 2;
  cadence.transmitters = {line(kSourceHz, 0, {3}), line(1200, 0.1, {3, 0})};
  files();
  add_and_search({root / "scans"});
  EXPECT_THAT(places_of(events()), ElementsAre(kSourceHz, 1200));
  EXPECT_THAT(places_of(events({"--cadence", "E_20230225T123112"})), ElementsAre(1200));
  EXPECT_THAT(signals({"--recording", "A4", "--without", "off-target"}), SizeIs(1));
  EXPECT_THAT(run({"export", "--events", "--cadence", "F"}).err, HasSubstr("no cadence F"));
}

TEST_F(Events, TheyHaveTheLabelOfAnyOfTheirSignals) {
  cadence.transmitters = {line(kSourceHz, 0.2, {3, 0}), line(1200, 0.1, {9, 0})};
  add_and_search(files());
  output({"label", events().at(1)["signal_ids"][2].dump(), "candidate", "--note", "Look again"});
  const Rows rows = events({"--label", "candidate"});
  ASSERT_THAT(places_of(rows), ElementsAre(kSourceHz));
  EXPECT_EQ(rows[0]["note"], "Look again");
  EXPECT_THAT(output({"export", "--events", "--limit", "1"}), HasSubstr(",3,3,3,3,"));

  output({"label", rows[0]["id"].dump(), "Known source", "--event"});
  EXPECT_EQ(signals({"--label", "known_source"}).size(), 3);
  EXPECT_EQ(events({"--label", "known-source"}).at(0)["note"], "Look again");
  output({"label", "remove", rows[0]["id"].dump(), "--event"});
  EXPECT_EQ(signals({"--label", "unlabelled"}), signals());
}

TEST_F(Events, SearchTakesTheUsersWordAndShowsThemAfterItsTable) {
  cadence.transmitters = {line(kSourceHz, 0.2, {3, 0})};
  const Words paths = files();
  EXPECT_THAT(search_here({paths[0], paths[1], "--events"}).err, HasSubstr("need a cadence"));
  const ProcessResult result =
      search_here({paths[0], "--off-target-file", paths[1], "--cadence", "mine"});
  EXPECT_THAT(result.out, testing::ContainsRegex("1 signal in .*mine .* 1 of 1 +1 of 1.*1 event"));
}

TEST_F(Events, ALongCadenceFollowsABriefSignalOnlyForAWhile) {
  cadence.scans = 40;
  cadence.width_hz = 1600;
  std::vector<double> once(cadence.scans);
  once[20] = 4;
  cadence.transmitters = {line(kSourceHz, 0.02, {3, 0, 3, 0, 0.8, 0}), line(1200, 0.1, once)};
  const Rows rows = events_here(joined(files(), {"--min-scans", "1"}));
  std::map<int, size_t> scans_by_seen;
  for (const Rows& row : rows) scans_by_seen[row["seen_scans"]] = row["scans"].size();
  EXPECT_THAT(scans_by_seen, ElementsAre(std::pair(1, 11), std::pair(20, 40)));
}

}  // namespace
}  // namespace chirpgrid::server
