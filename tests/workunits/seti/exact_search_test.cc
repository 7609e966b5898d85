// The float64 search against sums worked out directly, cases worked by hand, and theory.

#include <gmock/gmock.h>

#include <numbers>

#include "workunits/seti/exact/judge.h"
#include "workunits/seti/exact/triplets.h"
#include "workunits/seti/plan/trace.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid {
namespace {

TEST(Samples, AreUnpackedFromBigEndianWordsLowestBitsFirst) {
  v1::Samples samples;
  samples.set_data("\x1B\xE4");
  samples.set_encoding(v1::Samples::SAH_8_BIT);
  samples.set_count(2);
  using Complex = std::complex<double>;
  EXPECT_THAT(decode_samples(samples),
              testing::ElementsAre(Complex(6.5, -3.5), Complex(-6.5, 3.5)));
  samples.set_encoding(v1::Samples::SAH_4_BIT);
  samples.set_count(4);
  EXPECT_THAT(decode_samples(samples),
              testing::ElementsAre(Complex(-1, -3.335875), Complex(3.335875, 1),
                                   Complex(1, 3.335875), Complex(-3.335875, -1)));
  samples.set_count(8);
  EXPECT_THROW(decode_samples(samples), std::runtime_error);
}

TEST(PairPowers, AllWaysToAPowerGiveTheDirectSum) {
  UnitRecipe recipe = production_recipe(TelescopeMotion::kDrifting);
  const PreparedUnit unit = prepare_unit(make_up_unit(recipe));
  const uint32_t pair = unit.plan.pair_count() - 1;  // The fastest chirp: 6e5 turns.
  const uint32_t bins = unit.plan.length_of(pair).fft_length;
  const uint32_t last = unit.plan.length_of(pair).spectra - 1;
  const uint32_t bin = bins - 3;

  std::complex<long double> amplitude;
  for (uint32_t j = 0; j < bins; ++j) {
    const long double n = last * bins + j;
    const long double turns =
        unit.plan.chirp_turns_per_sample_squared(pair) * n * n + 1.0L * j * bin / bins;
    amplitude +=
        std::complex<long double>(unit.samples[last * bins + j]) *
        std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (turns - std::floor(turns)));
  }
  const auto expected = static_cast<double>(std::norm(amplitude));
  PairPowers powers(unit, pair);
  const double tolerance = 1e-10 * powers.spectrum_mean(last);
  EXPECT_NEAR(powers.spectrum(last)[bin], expected, tolerance);
  EXPECT_NEAR(powers.series(bin)[last], expected, tolerance);
  powers.compute_all();
  EXPECT_NEAR(powers.power(last, bin), expected, tolerance);
}

class HandMadeChunk : public testing::Test {
 protected:
  HandMadeChunk() {
    unit.plan.triplet_threshold = 5;
    unit.plan.pulses.threshold = 3;
  }

  // 64 powers of 1, but for these. The mean is taken to be 1 too.
  Chunk chunk_with(const std::vector<std::pair<int, double>>& highs) {
    PairPowers powers(unit, 0);
    Chunk chunk(powers, 1, 0);
    chunk.powers.assign(64, 1);
    chunk.mean = 1;
    for (const auto& [index, power] : highs) chunk.powers[index] = power;
    return chunk;
  }

  PreparedUnit unit = prepare_unit(make_up_unit({.sample_count = 4096}));
};

TEST_F(HandMadeChunk, ATripletNeedsLowsBetweenItsHighs) {
  EXPECT_THAT(find_triplets(chunk_with({{10, 6}, {12, 9}, {14, 5}}), 9), testing::SizeIs(1));
  EXPECT_THAT(find_triplets(chunk_with({{10, 6}, {11, 6}, {12, 9}, {14, 5}}), 9),
              testing::IsEmpty());
  EXPECT_THAT(find_triplets(chunk_with({{10, 6}, {12, 9}, {14, 4.99}}), 9), testing::IsEmpty());
}

TEST_F(HandMadeChunk, AnOddSpanWithBothMiddlesHighIsTwoTriplets) {
  const auto triplets = find_triplets(chunk_with({{10, 6}, {20, 7}, {21, 8}, {31, 6}}), 9);
  ASSERT_THAT(triplets, testing::SizeIs(2));
  EXPECT_EQ(triplets[0].peak_power(), 7);
  EXPECT_EQ(triplets[1].peak_power(), 8);
  EXPECT_DOUBLE_EQ(triplets[1].period_s(), 10.5 * 8 / unit.plan.band.sample_rate_hz);
}

// A period of 19.5 has rows at 0, 20 and 39, and halves from 19 values to 9 and 4.
TEST_F(HandMadeChunk, FoldingDropsTheMiddleOfAnOddProfile) {
  PulseFolder folder;
  const auto heights = [&](int phase) {
    std::vector<double> all;
    const Chunk chunk = chunk_with({{phase, 11}, {phase + 20, 11}, {phase + 39, 11}});
    for (const FoldPeak& peak : folder.fold(chunk, {3, 39})) all.push_back(peak.height);
    return all;
  };
  EXPECT_THAT(heights(2), testing::ElementsAre(33, 36, 42));
  EXPECT_THAT(heights(9), testing::ElementsAre(33, 6, 12));
}

TEST(ExactSearch, NoiseGivesSpikesAtThePredictedRate) {
  v1::Unit settings =
      make_up_unit({.sample_count = 1 << 18, .max_chirp_hz_per_s = 0, .max_signals = 9999});
  v1::NarrowbandSearch& search = *settings.mutable_narrowband();
  search.set_fft_lengths(1024 + 2048 + 4096);
  search.mutable_spikes()->set_threshold(7);
  search.mutable_spikes()->set_per_spectrum(100);
  const v1::Result result = search_exactly(prepare_unit(settings));
  const double expected = 3 * (1 << 18) * std::exp(-7);
  EXPECT_NEAR(std::ranges::count(result.detections(), v1::Detection::SPIKE, &v1::SetiRecord::type),
              expected, 4 * std::sqrt(expected));
}

TEST(ExactSearch, AnOverflowKeepsTheFirstDetectionsAndTheTraceBeforeThem) {
  UnitRecipe recipe{.max_chirp_hz_per_s = 0.02};
  const auto signals = one_signal_of_each_type(recipe);
  const v1::Result whole = search_exactly(prepare_unit(make_up_unit(recipe, signals)));
  EXPECT_TRUE(std::ranges::is_sorted(whole.detections(), found_before));
  EXPECT_EQ(whole.best_size(), 5);

  recipe.max_signals = whole.detections_size() - 1;
  const v1::Result cut = search_exactly(prepare_unit(make_up_unit(recipe, signals)));
  EXPECT_TRUE(cut.overflow());
  EXPECT_EQ(cut.best_size(), 0);
  ASSERT_EQ(cut.detections_size(), recipe.max_signals);
  const v1::SetiRecord& last = whole.detections(cut.detections_size() - 1);
  EXPECT_EQ(cut.detections().rbegin()->DebugString(), last.DebugString());
  EXPECT_EQ(cut.trace(), whole.trace().substr(0, last.pair()));
}

// Stored and remote results depend on the signs.
TEST(Trace, SignsAreFixedAndBalanced) {
  int negative = 0;
  for (uint32_t index = 0; index < 1U << 20; ++index)
    negative += trace_term_is_negative(index) ? 1 : 0;
  EXPECT_EQ(negative, 524701);
  EXPECT_TRUE(trace_bytes_agree(255, 0));
  EXPECT_FALSE(trace_bytes_agree(255, 1));
}

}  // namespace
}  // namespace chirpgrid
