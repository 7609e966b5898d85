// By default a recording has one search, with units of the narrowband analysis and of `tones`.

#include <complex>
#include <set>

#include "tests/searches/operator_fixture.h"
#include "tests/workunits/recordings/made_up_files.h"

namespace chirpgrid::server {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

// Signed bytes. The polarisations alternate, and each has a tone of its own strength, which starts
// 200 Hz above the centre and drifts by 0.3 Hz/s.
std::string drifting_tone(double rate_hz, double duration_s, const std::vector<double>& cn0s_hz,
                          unsigned seed = 1) {
  constexpr double kDeviation = 16;
  std::mt19937 random(seed);
  std::normal_distribution<> noise(0, kDeviation);
  std::string bytes;
  for (int64_t sample = 0; sample < std::llround(rate_hz * duration_s); ++sample) {
    const double time_s = static_cast<double>(sample) / rate_hz;
    for (const double cn0_hz : cn0s_hz) {
      const auto tone = std::polar(kDeviation * std::sqrt(2 * cn0_hz / rate_hz),
                                   2 * std::numbers::pi * (200 + 0.15 * time_s) * time_s);
      for (const double part : {tone.real(), tone.imag()})
        bytes += static_cast<char>(std::lround(part + noise(random)));
    }
  }
  return bytes;
}

struct TwoAnalyses : OperatorFixture {
  static Words with_settings(Words words) {
    words.insert(words.end(), {"--max-drift", "1", "--longest-fft", "2"});
    return words;
  }
  nlohmann::json add(const std::string& path) const { return json(with_settings({"add", path})); }

  // Channels of 1 kHz, of which the first has the tone, mostly in its second polarisation.
  std::string write_guppi() {
    return root.write("scan.raw", guppi_block({{"RA", "30"}, {"DEC", "-5"}},
                                              drifting_tone(1000, 32, {4, 16}) +
                                                  drifting_tone(1000, 32, {0, 0}, 2)));
  }

  [[nodiscard]] Words unit_names() const {
    Words names;
    for (const nlohmann::json& unit : json({"recording", "units", "1"}))
      names.push_back(unit["name"]);
    return names;
  }

  // Searches everything, and gives the only row, which `gpuclient search` must give too.
  nlohmann::json row_that_both_find(const std::string& path) const {
    search_all();
    std::set<bool> is_of_tones;
    for (const nlohmann::json& detection : json({"export", "--detections"}))
      is_of_tones.insert(detection["unit"].get<std::string>().find(".tones.") != std::string::npos);
    EXPECT_THAT(is_of_tones, SizeIs(2));
    EXPECT_EQ(first_search()["state"], "done");
    nlohmann::json rows = json({"export"});
    nlohmann::json local =
        json_from(with_settings({"gpuclient", "search", path, "--device", "cpu", "--json"}));
    EXPECT_THAT(rows, SizeIs(1));
    for (nlohmann::json* list : {&rows, &local}) list->at(0).erase("id");
    EXPECT_EQ(local, rows);
    return rows[0];
  }
};

TEST_F(TwoAnalyses, AToneThatBothFindIsOneRowOfOneSearch) {
  const std::string path = root.write("sky_100MHz_2000sps.cs8", drifting_tone(2000, 48, {16}));
  const nlohmann::json added = add(path)["recordings"];
  ASSERT_THAT(added, SizeIs(1));
  EXPECT_EQ(added[0]["searched_share"], 1);
  EXPECT_NEAR(added[0]["summed_s"], 48, 2);
  EXPECT_GT(added[0]["sum_threshold"], 10);

  const nlohmann::json row = row_that_both_find(path);
  EXPECT_EQ(row["type"], "spike");
  EXPECT_NEAR(row["drift_hz_per_s"], 0.3, 0.02);
  EXPECT_THAT(json({"export", "--searches"}), SizeIs(1));
  EXPECT_EQ(first_search()["searched_share"], 1);
  EXPECT_EQ(first_search()["weakest_cn0_db_hz"], added[0]["weakest_cn0_db_hz"]);
  EXPECT_THAT(ok({"recording", "list"}).out, HasSubstr("tones summed over"));
}

TEST_F(TwoAnalyses, TwoPolarisationsAreSummedInOneUnit) {
  const std::string path = write_guppi();
  add(path);
  EXPECT_THAT(unit_names(), testing::IsSupersetOf({"scan.c0.p0.0.0", "scan.c0.p1.0.0",
                                                   "scan.c0.tones.0.0", "scan.c1.tones.0.0"}));
  EXPECT_EQ(row_that_both_find(path)["polarisation"], 1);
  EXPECT_EQ(first_search()["searched_share"], 1);

  // It is then the tone search of both polarisations that one channel lacks.
  folder.open().execute(
      "UPDATE units SET state = 0 WHERE id = "
      "(SELECT unit_id FROM unit_inputs WHERE name = 'scan.c1.tones.0.0')");
  EXPECT_NEAR(first_search()["searched_share"], 0.5, 0.01);
}

TEST_F(TwoAnalyses, AnAddResumesAtTheFirstPolarisationOfItsChannel) {
  const std::string path = write_guppi();
  const int units = add(path)["added"];
  const Words names = unit_names();
  folder.open().execute("UPDATE search_ranges SET streams_added = 3");
  const nlohmann::json resumed = add(path);
  EXPECT_EQ(resumed["added"], 0);
  EXPECT_EQ(resumed["duplicates"], units);
  EXPECT_EQ(unit_names(), names);
  EXPECT_EQ(first_search()["state"], "searching");
}

TEST_F(TwoAnalyses, EveryUnitHasItsDateAndPointing) {
  ok(with_settings({"add", write_guppi(), "--start", "2023-02-24T12:00:00Z", "--from", "8"}));
  for (const nlohmann::json& listed : json({"recording", "units", "1"})) {
    ok({"unit", listed["id"].dump(), "-o", root / "one.unit"});
    const v1::Unit unit = read_unit_file(root / "one.unit");
    EXPECT_GE(listed["start_s"], 8);
    EXPECT_DOUBLE_EQ(unit.start_julian_date(), 2460000 + listed["start_s"].get<double>() / 86400);
    EXPECT_EQ(unit.pointings().at(0).right_ascension_hours(), 2);
    std::filesystem::remove(root / "one.unit");
  }
}

TEST_F(TwoAnalyses, WithoutSumsASearchHasTheSettingsOfEarlierVersions) {
  const std::string path = root.write("sky_100MHz_2000sps.cs8", random_samples(96000));
  const nlohmann::json both = json({"add", path, "--dry-run"})["recordings"].at(0);
  const nlohmann::json alone = json({"add", path, "--longest-sum", "0"})["recordings"].at(0);
  EXPECT_EQ(nlohmann::json(first_search()["settings"]),
            nlohmann::json::parse(R"({"max_drift_hz_per_s": 10.0, "false_alarms": 0.01,
                                      "searches": ["spikes", "pulses", "triplets"]})"));
  EXPECT_EQ(alone.at("summed_s"), nullptr);
  EXPECT_EQ(alone.at("sum_threshold"), nullptr);
  EXPECT_EQ(alone["longest_fft_s"], both["longest_fft_s"]);
  EXPECT_GT(alone["weakest_cn0_db_hz"], both["weakest_cn0_db_hz"]);
  // The tone search takes a quarter of the false alarms.
  EXPECT_NEAR(both["spike_threshold"].get<double>() - alone["spike_threshold"].get<double>(),
              std::log(4.0 / 3), 0.05);
  ok({"add", path});
  EXPECT_THAT(json({"export", "--searches"}), SizeIs(2));
}

TEST_F(TwoAnalyses, AUnitOfManyMebibytesReachesAClientAndAFile) {
  ok({"add", root.write("long_100MHz_18000sps.cs8", random_samples(3'000'000)), "--max-drift", "0",
      "--searches", "spikes"});
  ok({"unit", json({"recording", "units", "1"}).back()["id"].dump(), "-o", root / "large.unit"});
  EXPECT_GT(std::filesystem::file_size(root / "large.unit"), 5 << 20);
  EXPECT_EQ(run_ours({"gpuclient", "analyze", root / "large.unit", "--device", "cpu"}).exit_code,
            0);
  search_all();
  EXPECT_EQ(first_search()["state"], "done");
}

}  // namespace
}  // namespace chirpgrid::server
