// Filterbanks through `gpuclient search`: the real files' answers, and each kind of interference.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <sstream>

#include "common/files.h"
#include "tests/injection/filterbank/dirt.h"
#include "tests/injection/filterbank/files.h"
#include "tests/support/test_data.h"
#include "tests/support/test_process.h"

namespace chirpgrid {
namespace {

using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

SearchFlags on_the_cpu(double max_drift_hz_per_s) {
  return {"--device", "cpu",         "--threads",
          "1",        "--max-drift", fmt::format("{}", max_drift_hz_per_s)};
}

ProcessResult run_search(const std::filesystem::path& path, const SearchFlags& flags) {
  SearchFlags command{built_program("gpuclient"), "search", path, "--device", "cpu"};
  command.insert(command.end(), flags.begin(), flags.end());
  return run_process(command);
}

class RealFilterbank : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_data_folder()) GTEST_SKIP() << "no test data";
  }
  static std::filesystem::path file(const std::string& name) {
    return *test_data_folder() / "filterbank" / name;
  }
};

TEST_F(RealFilterbank, VoyagerGivesItsFiveLinesAtAnyDriftLimit) {
  constexpr double kFirstMiddleS = 18.253611008 / 2;
  const std::vector<std::pair<std::string, std::vector<double>>> answers{
      {"voyager1_carrier.fil", {8419.297028e6}},
      {"voyager1_carrier.h5", {8419.297028e6}},
      {"voyager1_upper_sideband.fil", {8419.319365e6, 8419.319685e6}},
      {"voyager1_lower_sideband.fil", {8419.274372e6, 8419.274691e6}}};
  for (const auto& [name, lines_hz] : answers) {
    for (const double limit : {0.5, 4.0, 100.0}) {
      SCOPED_TRACE(fmt::format("{} to {} Hz/s", name, limit));
      FoundRows rows = search_filterbank(file(name), on_the_cpu(limit));
      ASSERT_THAT(rows, SizeIs(lines_hz.size()));
      std::ranges::sort(rows, {}, &FoundRow::frequency_hz);
      for (size_t i = 0; i < rows.size(); ++i) {
        EXPECT_NEAR(rows[i].frequency_at(kFirstMiddleS), lines_hz[i], 2.8);
        EXPECT_NEAR(rows[i].drift_hz_per_s, -0.377, 0.015);
        EXPECT_THAT(rows[i].flags, IsEmpty());
      }
    }
  }
}

TEST_F(RealFilterbank, TheHitsHaveTurboSetisColumns) {
  const TempFolder folder;
  ASSERT_EQ(run_search(file("voyager1_carrier.h5"), {"-o", folder / "hits.dat"}).exit_code, 0);
  const std::string text = read_file(folder / "hits.dat", 1 << 20);
  EXPECT_THAT(text, HasSubstr("# DELTAT: 18.253611\tDELTAF(Hz): -2.793968\t"));
  std::istringstream hit(text.substr(text.rfind("-\n") + 2));
  std::array<double, 6> columns{};
  for (double& column : columns) hit >> column;
  // turboSETI's 246 is 4.4 times too low, and has one channel of a smear of 2.5.
  EXPECT_GT(columns[2], 246 * 4.4);
  EXPECT_LT(columns[2], 246 * 4.4 * std::sqrt(2.5));
  EXPECT_NEAR(columns[3], 8419.297031, 3e-6);
  EXPECT_EQ(columns[5], 39);
}

TEST_F(RealFilterbank, NoiseOfFewDegreesOfFreedomGivesNoRow) {
  for (const char* name : {"gbt_sgr_b2.fil", "gbt_sgr_b2.h5"}) {
    EXPECT_THAT(search_filterbank(file(name), on_the_cpu(10)), IsEmpty()) << name;
  }
}

TEST_F(RealFilterbank, WideChannelsAreSaidToShowNoDrift) {
  for (const int bits : {1, 2, 4, 8}) {
    const auto path = file(fmt::format("parkes_{}bit.fil", bits));
    const ProcessResult run = run_search(path, {});
    EXPECT_THAT(run.err, HasSubstr("too wide to show any drift"));
    // The radiometer equation gives 43.4 dB-Hz, and 1 bit costs 1 dB.
    EXPECT_THAT(run.out,
                testing::ContainsRegex(bits == 1 ? "weakest tone 44\\." : "weakest tone 43\\."));
    // They hold real interference, in fewer than 1% of their channels.
    EXPECT_THAT(search_filterbank(path, on_the_cpu(10)), SizeIs(testing::Le(8))) << bits;
  }
}

class FilterbankDirt : public testing::TestWithParam<std::string_view> {};

TEST_P(FilterbankDirt, GivesOneRowAndHidesNoWeakTone) {
  const DirtyScene dirty(green_bank_shape(4 * kChannelsADirtSource), kGreenBankDegreesOfFreedom,
                         GetParam(), 1);
  const DirtScore score =
      score_dirt(dirty, search_scene(dirty.scene, on_the_cpu(kDirtDriftHzPerS)));
  EXPECT_THAT(score.missed, IsEmpty());
  EXPECT_THAT(score.strays, IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(EachKind, FilterbankDirt, testing::ValuesIn(kDirtKinds));

TEST(FilterbankSearch, TonesOnTheBordersOfUnitsAreOneRowEach) {
  SpectraScene scene(green_bank_shape(1 << 15, 256));
  const double border = 1 << 14;
  scene.tones = {{border - 0.5, 0.02, 200}, {border + 1, -0.03, scene.cn0_hz_for(30)}};
  scene.add_coarse_channels(1 << 15, 0.03);
  const TempFolder folder;
  write_filterbanks(scene, {folder / "scene.h5"});
  FoundRows rows = search_filterbank(folder / "scene.h5", on_the_cpu(0.04));
  for (const SceneTone& tone : scene.tones) {
    const std::optional<FoundRow> row = take_row_of(scene, tone, rows);
    ASSERT_TRUE(row);
    EXPECT_NEAR(row->cn0_hz / tone.cn0_hz, 1, 0.2);
  }
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_TRUE(rows[0].has_flag("dc"));
}

TEST(FilterbankSearch, ABurstThatFillsTheBandIsOneRow) {
  SpectraScene scene(green_bank_shape(1 << 17, 64));
  scene.tones = {{9000, 0.01, scene.cn0_hz_for(40)}};
  scene.stages.emplace_back(
      [](int64_t spectrum, int64_t, double power) { return power * (spectrum == 6 ? 30 : 1); });
  FoundRows rows = search_scene(scene, on_the_cpu(0.1));
  EXPECT_TRUE(take_row_of(scene, scene.tones[0], rows));
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_TRUE(rows[0].has_flag("broadband"));
  EXPECT_NEAR(rows[0].time_s, 6.5 * scene.shape.spectrum_s, 1);
}

TEST(FilterbankSearch, AToneThatFlickersInSingleFftsKeepsItsDrift) {
  SpectraScene scene({2048, 128, 1e9, 1, 1, true, {}});
  scene.degrees_of_freedom = 2;
  scene.tones = {{300, 0.3, 3}, {900, -0.2, 3}, {1500, 0.4, 3}};
  FoundRows rows = search_scene(scene, on_the_cpu(0.5));
  for (const SceneTone& tone : scene.tones) EXPECT_TRUE(take_row_of(scene, tone, rows));
  EXPECT_THAT(rows, IsEmpty());
}

TEST(FilterbankSearch, TheEdgesOfNarrowCoarseChannelsGiveNoRow) {
  SpectraScene scene({8192, 16, 1e9, 2861, 18, true, {}});
  scene.degrees_of_freedom = 2e5;
  scene.tones = {{1100, 0, scene.cn0_hz_for(12)}};
  scene.add_coarse_channels(1024, 0.01);
  scene.stages.emplace_back([](int64_t, int64_t channel, double power) {
    return power * (1 + 0.05 * static_cast<double>(channel >> 10 & 3));
  });
  FoundRows rows = search_scene(scene, on_the_cpu(4));
  EXPECT_TRUE(take_row_of(scene, scene.tones[0], rows));
  EXPECT_THAT(rows,
              testing::AllOf(SizeIs(8), Each(Field(&FoundRow::flags, testing::Contains("dc")))));
}

ProcessResult run_search_of(const SpectraScene& scene) {
  const TempFolder folder;
  write_filterbanks(scene, {folder / "scene.fil"});
  return run_search(folder / "scene.fil", {});
}

TEST(FilterbankSearch, WhatCannotBeSearchedIsRefusedByItsCause) {
  for (const double value : {0.0, double{NAN}}) {
    SpectraScene scene(green_bank_shape(1024));
    scene.stages.emplace_back([=](int64_t, int64_t, double) { return value; });
    const ProcessResult run = run_search_of(scene);
    EXPECT_NE(run.exit_code, 0);
    EXPECT_THAT(run.err, HasSubstr("all its samples are masked"));
  }
  EXPECT_THAT(run_search_of(SpectraScene(green_bank_shape(3))).err, HasSubstr("it has only 3"));
}

TEST(FilterbankSearch, ALengthOfNoWholeSamplesIsWhollySearched) {
  SpectraScene scene({64, 1, 1e9, 1, 10.01, true, {}});
  EXPECT_THAT(run_search_of(scene).out, HasSubstr(" 100% of the time"));
}

TEST(FilterbankSearch, DeadSpectraAtTheEndsAreLeftOutOfTheSums) {
  SpectraScene scene(green_bank_shape(2048));
  scene.tones = {{700, 0.1, scene.cn0_hz_for(18)}};
  scene.stages.emplace_back([](int64_t spectrum, int64_t, double power) {
    return spectrum >= 5 && spectrum < 13 ? power : 0;
  });
  EXPECT_THAT(run_search_of(scene).out,
              testing::AllOf(HasSubstr("summed over 146 s"), HasSubstr(" 50.0% of the time")));
  const FoundRows rows = search_scene(scene, on_the_cpu(1));
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_NEAR(rows[0].time_s, 9 * scene.shape.spectrum_s, 1);
  EXPECT_NEAR(rows[0].cn0_hz / scene.tones[0].cn0_hz, 1, 0.3);
}

double stated_depth_db_hz(const ProcessResult& run) {
  const std::string before = "weakest tone ";
  return std::stod(run.out.substr(run.out.find(before) + before.size()));
}

// Half of the time costs a sum of powers 1.5 dB.
TEST(FilterbankSearch, DeadSpectraInTheMiddleComeOffTheDepthAndCostNoMore) {
  SpectraScene scene(green_bank_shape(8192));
  const double whole_db_hz = stated_depth_db_hz(run_search_of(scene));
  scene.stages.emplace_back([](int64_t spectrum, int64_t, double power) {
    return spectrum >= 4 && spectrum < 12 ? 0 : power;
  });
  for (int i = 0; i < 8; ++i) scene.tones.push_back({700.3 + 900 * i, 0.02, scene.cn0_hz_for(17)});
  const ProcessResult run = run_search_of(scene);
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("summed over 146 s"), HasSubstr(" 50.0% of the")));
  EXPECT_NEAR(stated_depth_db_hz(run), whole_db_hz + 1.5, 0.2);
  const FoundRows rows = search_scene(scene, on_the_cpu(1));
  ASSERT_THAT(rows, SizeIs(8));
  for (const FoundRow& row : rows) EXPECT_NEAR(row.cn0_hz / scene.tones[0].cn0_hz, 1, 0.3);
}

TEST(FilterbankSearch, DeadSpectraWithinAveragedRowsAreNotCountedAsSearched) {
  SpectraScene scene({512, 2048, 1e9, 100, 0.01, true, {}});
  scene.degrees_of_freedom = 4;
  scene.stages.emplace_back(
      [](int64_t spectrum, int64_t, double power) { return spectrum % 4 == 1 ? 0 : power; });
  EXPECT_THAT(run_search_of(scene).out, HasSubstr(" 75.0% of the time"));
}

TEST(FilterbankSearch, DecibelsGiveTheSameRowsAsPowers) {
  for (const double degrees_of_freedom : {4.0, 204.0}) {
    SpectraScene scene(green_bank_shape(16384));
    scene.degrees_of_freedom = degrees_of_freedom;
    scene.tones = {{3000, 0.3, scene.cn0_hz_for(30)}, {9000, -0.1, scene.cn0_hz_for(30000)}};
    scene.add_coarse_channels(4096, 0.03);
    const FoundRows of_powers = search_scene(scene, on_the_cpu(1));
    EXPECT_THAT(run_search_of(scene).err, testing::Not(HasSubstr("decibels")));
    scene.stages.emplace_back(
        [](int64_t, int64_t, double power) { return 10 * std::log10(power) - 80; });
    EXPECT_THAT(run_search_of(scene).err, HasSubstr("taken as decibels"));
    const FoundRows rows = search_scene(scene, on_the_cpu(1));
    ASSERT_THAT(rows, SizeIs(of_powers.size()));
    for (size_t i = 0; i < rows.size(); ++i)
      EXPECT_NEAR(rows[i].cn0_hz / of_powers[i].cn0_hz, 1, 0.02);
  }
}

// The carrier's skirts have another height and tilt in each spectrum, and lie far over the noise.
TEST(FilterbankSearch, SkirtsThatBuryTheNoiseGiveNoCandidate) {
  SpectraScene scene({2048, 32, 1e9, 3, 1.0 / 3, true, {}});
  scene.degrees_of_freedom = 2;
  scene.stages.emplace_back([](int64_t spectrum, int64_t channel, double power) {
    const double away = static_cast<double>(channel) - 1000.3;
    const double time = static_cast<double>(spectrum);
    const double skirt = 3e5 * (1.2 + std::sin(2 * time)) / away +
                         200 * std::sin(5 * time) / std::sqrt(std::abs(away));
    return std::pow(std::abs(skirt) + std::sqrt(power), 2);
  });
  const FoundRows rows = search_scene(scene, on_the_cpu(10));
  EXPECT_THAT(rows, testing::AllOf(SizeIs(testing::AllOf(testing::Ge(1), testing::Le(5))),
                                   Each(Field(&FoundRow::flags, testing::Not(IsEmpty())))));
}

TEST(FilterbankSearch, AWanderingToneInManySpectraIsOneRow) {
  SpectraScene scene({1024, 3000, 1e9, 1, 1, true, {}});
  scene.degrees_of_freedom = 4;
  scene.stages.emplace_back([](int64_t spectrum, int64_t channel, double power) {
    const double time_s = static_cast<double>(spectrum);
    const double track = 500 + 6 * std::sin(time_s / 300);
    return power + std::max(1 - std::abs(static_cast<double>(channel) - track), 0.0);
  });
  EXPECT_THAT(search_scene(scene, on_the_cpu(0.1)), SizeIs(1));
}

TEST(FilterbankSearch, TooFewOneBitSpectraArePromisedNoDepth) {
  const TempFolder folder;
  const std::filesystem::path path = folder / "bits.fil";
  for (const int spectra : {16, 64}) {
    write_filterbanks(SpectraScene(green_bank_shape(1024, spectra)), {path});
    std::string bytes = read_file(path, 1 << 20);
    bytes[bytes.find("nbits") + 5] = 1;
    bytes.resize(bytes.find("HEADER_END") + 10);
    std::mt19937 random(1);
    // One channel is always high.
    for (int i = 0; i < spectra * 128; ++i)
      bytes.push_back(static_cast<char>(random() | (i % 128 == 40 ? 1 : 0)));
    std::ofstream(path, std::ios::binary) << bytes;
    const ProcessResult run = run_search(path, {"--max-drift", "0.2"});
    const bool is_enough = spectra == 64;
    EXPECT_EQ(run.err.find("1-bit powers are too coarse") == std::string::npos, is_enough);
    EXPECT_THAT(run.out, HasSubstr(is_enough ? "1 signal " : "no depth for tones. 0% of the time"));
  }
}

TEST(FilterbankSearch, ManyShortSpectraAreAveraged) {
  SpectraScene scene({512, 2003, 1e9, 100, 0.01, true, {}});
  scene.degrees_of_freedom = 4;
  scene.tones = {{200.3, -30, scene.cn0_hz_for(15)}};
  FoundRows rows = search_scene(scene, on_the_cpu(50));
  ASSERT_THAT(rows, SizeIs(1));
  EXPECT_NEAR(rows[0].drift_hz_per_s, -30, 5);
  EXPECT_NEAR(rows[0].cn0_hz / scene.tones[0].cn0_hz, 1, 0.3);
}

}  // namespace
}  // namespace chirpgrid
