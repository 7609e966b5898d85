#include <algorithm>
#include <random>

#include "tests/end_to_end/programs.h"

namespace chirpgrid {
namespace {

TEST(Bench, GivesTheMedianBesideTheBaseline) {
  const TempFolder folder;
  const nlohmann::json reports = json_from({"gpuclient", "bench", write_planted_unit(folder),
                                            "--device", "cpu", "--repeat", "3", "--json"});
  ASSERT_EQ(reports.size(), 1);
  const nlohmann::json& report = reports[0];
  std::vector<double> runs = report.at("run_seconds");
  ASSERT_EQ(runs.size(), 3);
  std::sort(runs.begin(), runs.end());
  EXPECT_EQ(report.at("unit"), "made-up");
  EXPECT_EQ(report.at("seconds"), runs[1]);
  EXPECT_EQ(report.at("baseline"), "FFTW alone");
  EXPECT_EQ(report.at("ratio"), runs[1] / report.at("baseline_seconds").get<double>());
  EXPECT_EQ(report.at("stages").front().at("name"), "prepare");
  EXPECT_EQ(report.at("stages").back().at("name"), "confirm");
  EXPECT_GT(report.at("detections"), 5);
  EXPECT_GT(report.at("host_cpu_cores"), 0);
  EXPECT_GT(report.at("host_memory_bytes"), 1 << 20);
  EXPECT_TRUE(report.at("joules").is_null());
}

TEST(Bench, ClaimsNoRatioForASearchThatWasCutShort) {
  const TempFolder folder;
  const std::string unit = write_planted_unit(folder, {.max_signals = 1});
  EXPECT_TRUE(json_from({"gpuclient", "bench", unit, "--json"}).at(0).at("ratio").is_null());
}

TEST(Bench, TimesAUnitOfEachAnalysisOfARecording) {
  TempFolder folder;
  std::mt19937 random(1);
  std::string samples(size_t{2} * 48000 * 4, '\0');
  for (char& part : samples)
    part = static_cast<char>(std::binomial_distribution(200)(random) - 100);
  const std::string file = folder.write("noise_1420MHz_48ksps.cs8", samples);
  const nlohmann::json reports =
      json_from({"gpuclient", "bench", file, "--max-drift", "1", "--device", "cpu", "--json"});
  ASSERT_EQ(reports.size(), 2);
  EXPECT_THAT(reports[1].at("unit").get<std::string>(), testing::HasSubstr(".tones."));
  EXPECT_GT(reports[0].at("recording_seconds"), 3 * reports[0].at("seconds").get<double>());
  for (const nlohmann::json& report : reports) EXPECT_GT(report.at("baseline_seconds"), 0);
  EXPECT_EQ(
      run_ours({"gpuclient", "bench", write_planted_unit(folder), "--max-drift", "1"}).exit_code,
      2);
}

TEST(Bench, MakesUpItsOwnUnits) {
  const ProcessResult run = run_ours({"gpuclient", "bench", "--max-drift", "0.005"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_THAT(run.out, testing::ContainsRegex("made-up-drifting.*Ratio.*made-up-tracking.*Ratio"));
}

}  // namespace
}  // namespace chirpgrid
