#include "workunits/seti/synth/test_unit.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/test_data.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/formats/unit_file.h"
#include "workunits/formats/unit_samples.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/exact/judge.h"
#include "workunits/seti/split/unit_search.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

constexpr std::array kEveryEncoding{v1::Samples::SAH_2_BIT, v1::Samples::SAH_4_BIT,
                                    v1::Samples::SAH_8_BIT, v1::Samples::COMPLEX_INT8};

TestSamples plant_every_type(const v1::Unit& unit, uint64_t seed) {
  return make_test_samples(unit, plantable_types(make_plan(unit)), seed);
}

// Pearson's, between the histograms of levels, for each degree of freedom.
double histogram_chi_square(const v1::Samples& real, const std::string& data) {
  v1::Samples test = real;
  test.set_data(data);
  std::map<uint8_t, std::array<double, 2>> counts;
  for (const uint8_t level : unpack_levels(real)) ++counts[level][0];
  for (const uint8_t level : unpack_levels(test)) ++counts[level][1];
  double sum = 0;
  for (const auto& [level, count] : counts) {
    sum += std::pow(count[0] - count[1], 2) / (count[0] + count[1]);
  }
  return sum / static_cast<double>(counts.size() - 1);
}

// The whole search finds what was planted, and a result without any one type is shown to lack it.
void expect_a_fair_test(v1::Unit unit, size_t types, uint64_t seed) {
  const TestSamples test = plant_every_type(unit, seed);
  EXPECT_EQ(test.planted.detections_size(), types);
  unit.mutable_samples()->set_data(test.data);
  const PreparedUnit prepared = prepare_unit(unit);
  const v1::Result result = search_exactly(prepared);
  EXPECT_EQ(find_omission(prepared, result, test.planted).proven.value_or(""), "");
  EXPECT_LT(result.detections_size(), 30) << "SETI@home's units would overflow";
  for (const v1::SetiRecord& planted : test.planted.detections()) {
    v1::Result lacking = result;
    lacking.clear_detections();
    for (const v1::SetiRecord& record : result.detections()) {
      if (record.type() != planted.type()) *lacking.add_detections() = record;
    }
    EXPECT_TRUE(find_omission(prepared, lacking, test.planted).proven) << planted.type();
  }
}

TEST(TestUnit, WithNothingAddedNoByteChanges) {
  std::mt19937_64 random(1);
  for (const v1::Samples::Encoding encoding : kEveryEncoding) {
    const v1::Samples samples = make_up_unit({.encoding = encoding}).samples();
    const std::vector<std::complex<float>> nothing(samples.count());
    EXPECT_TRUE(DitheredSamples(samples, random).with(nothing) == samples.data()) << encoding;
  }
}

// With all values of a step as likely, this tone would add 30 times its power.
TEST(TestUnit, AmongCoarseStepsASignalAddsOnlyItsPowerAndNoPackedBytes) {
  constexpr size_t kCount = 1 << 19;
  constexpr double kPower = 1e-4;
  std::mt19937_64 random(1);
  std::normal_distribution<double> noise(0, kUnitNoiseSteps);
  v1::Samples samples;
  samples.set_encoding(v1::Samples::COMPLEX_INT8);
  samples.set_count(kCount);
  std::vector<std::complex<float>> tone(kCount);
  for (size_t i = 0; i < 2 * kCount; ++i) {
    samples.mutable_data()->push_back(static_cast<char>(std::lround(noise(random))));
    tone[i / 2] = std::polar(std::sqrt(kPower), 0.1 * static_cast<double>(i));
  }
  const auto energy = [](const std::string& data) {
    double sum = 0;
    for (const char part : data) sum += std::pow(static_cast<int8_t>(part), 2);
    return sum;
  };
  const std::string planted = DitheredSamples(samples, random).with(tone);
  EXPECT_NEAR(energy(planted) / energy(samples.data()) - 1, kPower, 5 * kPower);
  // Units of like noise differ by about 180 bytes.
  EXPECT_NEAR(pack_samples(planted).size(), pack_samples(samples.data()).size(), 150);
}

TEST(TestUnit, EveryTypeIsFoundInEveryEncodingAndUnderBothRules) {
  uint64_t seed = 0;
  for (const v1::Samples::Encoding encoding : kEveryEncoding) {
    for (const uint32_t cells : {0, 256}) {
      SCOPED_TRACE(testing::Message() << "encoding " << encoding << ", cells " << cells);
      ++seed;
      const UnitRecipe recipe{.seed = seed,
                              .sample_count = 1 << 16,
                              .encoding = encoding,
                              .max_chirp_hz_per_s = 0.01,
                              .max_signals = 30,
                              .gaussian_chi_square_threshold = 1.42,
                              .cells_across_band = cells};
      expect_a_fair_test(make_up_unit(recipe), 5, seed);
    }
  }
}

TEST(TestUnit, ARecordingsUnitGetsTheTypesThatItIsSearchedFor) {
  const UnitShape shape{
      .rate_hz = 2000, .samples = 1 << 14, .longest_fft = 2048, .max_sweep_hz = 50};
  SearchSettings settings;
  settings.max_drift_hz_per_s = 1;
  const auto unit_of = [&] {
    v1::Unit unit = make_blank_unit(shape, 1e9, make_unit_settings(settings, shape, 1e-4));
    std::mt19937_64 random(1);
    std::normal_distribution<double> noise(0, kUnitNoiseSteps);
    for (uint32_t part = 0; part < 2 * shape.samples; ++part)
      unit.mutable_samples()->mutable_data()->push_back(
          static_cast<char>(std::lround(noise(random))));
    return unit;
  };
  expect_a_fair_test(unit_of(), 3, 1);
  settings.pulses = settings.triplets = false;
  expect_a_fair_test(unit_of(), 1, 2);
}

TEST(TestUnit, SilenceTakesNoSignal) {
  v1::Unit unit = make_up_unit({.sample_count = 4096});
  std::ranges::fill(*unit.mutable_samples()->mutable_data(), 0);
  EXPECT_EQ(plant_every_type(unit, 1).planted.detections_size(), 0);
}

// Two units of like noise have a chi-square of about 1.
TEST(TestUnit, RealUnitsKeepTheirSizeAndHistogram) {
  if (!test_data_folder()) GTEST_SKIP() << "there are no real units";
  for (const auto& [name, types] : {std::pair{"arecibo-drifting", 5}, {"greenbank-gj687", 4}}) {
    const v1::Unit unit =
        read_unit_file(*test_data_folder() / "seti/full" / (name + std::string(".wu")));
    const TestSamples test = plant_every_type(unit, 1);
    EXPECT_EQ(test.planted.detections_size(), types) << name;
    EXPECT_EQ(test.data.size(), unit.samples().data().size());
    EXPECT_LT(histogram_chi_square(unit.samples(), test.data), 1) << name;
  }
}

}  // namespace
}  // namespace chirpgrid
