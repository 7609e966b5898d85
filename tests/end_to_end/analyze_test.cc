#include <set>

#include "common/files.h"
#include "gpu/probe/device_choice.h"
#include "tests/end_to_end/programs.h"
#include "tests/support/sah_comparison.h"
#include "tests/support/test_data.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;

struct QuickUnit : testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(QuickUnit, GivesSetiAtHomesOwnResult) {
  const auto& [device, name] = GetParam();
  const auto data = test_data_folder();
  if (!data) GTEST_SKIP() << "no real units here";
  const TempFolder folder;
  if (device == "gpu" && !choose_devices("auto", 1).devices.front().is_gpu()) {
    GTEST_SKIP() << "no GPU here";
  }
  const std::string stem = *data / "seti/quick" / name;

  const ProcessResult run = run_ours(
      {"gpuclient", "analyze", stem + ".wu", "-o", folder / "out.sah", "--device", device});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_EQ(run.err.find("result_overflow") != std::string::npos, name == "overflow");
  EXPECT_THAT(sah_differences(read_file(stem + ".expected.sah", 1 << 24),
                              read_file(folder / "out.sah", 1 << 24)),
              testing::IsEmpty());
}

std::string quick_unit_name(const testing::TestParamInfo<QuickUnit::ParamType>& info) {
  std::string name = std::get<0>(info.param) + "_" + std::get<1>(info.param);
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Analyze, QuickUnit,
                         testing::Combine(testing::Values("cpu", "gpu"),
                                          testing::Values("all-five-types", "eight-bit-binary",
                                                          "fast-slew", "greenbank-tracking",
                                                          "overflow", "ra-wraps",
                                                          "two-spikes-a-spectrum")),
                         quick_unit_name);

TEST(Analyze, PrintsATableAndWritesTheSameJsonThatItCanPrint) {
  const TempFolder folder;
  const std::string unit = write_planted_unit(folder);
  const ProcessResult run = run_ours({"gpuclient", "analyze", unit, "-o", folder / "é 1.JSON"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_THAT(run.out, testing::ContainsRegex("Detections: [0-9]+ spikes, .* triplets"));
  EXPECT_THAT(run.err, testing::Not(HasSubstr("\r")));  // No progress bar in a log.

  const auto written = nlohmann::json::parse(read_file(folder / "é 1.JSON", 1 << 24));
  EXPECT_EQ(written, json_from({"gpuclient", "analyze", unit, "--json"}));
  std::set<std::string> types;
  for (const auto& detection : written.at("detections")) types.insert(detection.at("type"));
  EXPECT_THAT(types,
              testing::ElementsAre("autocorrelation", "gaussian", "pulse", "spike", "triplet"));
}

TEST(Analyze, AnOverflowIsASuccessThatTheLogNames) {
  const TempFolder folder;
  const ProcessResult run =
      run_ours({"gpuclient", "analyze", write_planted_unit(folder, {.max_signals = 7}), "--json"});
  ASSERT_EQ(run.exit_code, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("result_overflow"));
  EXPECT_EQ(nlohmann::json::parse(run.out).at("detections").size(), 7);
}

TEST(Analyze, ABadFileGetsOneLineAndLeavesTheOutputAlone) {
  TempFolder folder;
  const std::string output = folder.write("out.sah", "an earlier result");
  const auto analyze = [&](const std::string& file) {
    return run_ours({"gpuclient", "analyze", file, "-o", output});
  };
  const std::string whole = read_file(write_planted_unit(folder), kMaxUnitFileBytes);
  expect_refusal(analyze(folder.write("a.wu", "")), 1, "a.wu: the file is empty");
  expect_refusal(analyze(folder.write("b.wu", whole.substr(0, 999))), 1, "b.wu: cut short");
  expect_refusal(analyze(folder.write("c\n.wu", "text")), 1, R"(c\x0a.wu: not a work unit)");
  expect_refusal(analyze(folder / "d.wu"), 1, "d.wu: No such file");
  expect_refusal(analyze(folder.path()), 1, "Is a directory");

  v1::Unit endless = make_up_unit({});
  endless.mutable_narrowband()->mutable_chirp_ranges(0)->set_limit_hz_per_s(1e6);
  write_unit_file(folder / "e.unit", endless);
  expect_refusal(analyze(folder / "e.unit"), 1, "e.unit: ");
  EXPECT_EQ(read_file(output, 100), "an earlier result");
}

TEST(Analyze, AnOutputThatWillNotDoIsRefusedBeforeTheSearch) {
  const TempFolder folder;
  const std::string unit = folder / "unit.sah";
  std::filesystem::rename(write_planted_unit(folder), unit);
  const auto into = [&](const std::string& output) {
    return run_ours({"gpuclient", "analyze", unit, "-o", output});
  };
  expect_refusal(into(folder / "out.txt"), 2, "must end in .sah or .json");
  expect_refusal(into(folder / "absent/out.sah"), 1, "No such file");
  expect_refusal(into(folder / "./unit.sah"), 1, "is the input itself");
}

TEST(Analyze, AGpuThatIsNotThereIsAFailure) {
  const TempFolder folder;
  expect_refusal(
      run_ours({"gpuclient", "analyze", write_planted_unit(folder), "--device", "GPU-00000000"}), 1,
      "00000000");
}

}  // namespace
}  // namespace chirpgrid
