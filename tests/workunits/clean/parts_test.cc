// The arithmetic under cleaning, against plain ways to the same answers.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <random>

#include "tests/workunits/split/made_up_stream.h"
#include "workunits/dsp/clean/mask.h"
#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/clean/tracks/path.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/filters/edge_lift.h"

namespace chirpgrid::clean {
namespace {

Band band_of(IqSamples samples) {
  Band band;
  band.samples = std::move(samples);
  band.rate_hz = 10000;
  return band;
}

TEST(Quantiles, AreThoseOfTheSortedValuesHoweverManyAreEqual) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<float> values(1 + random() % 70);
    const auto levels = 1 + random() % 100;
    for (float& value : values) value = static_cast<float>(random() % levels);
    std::vector<float> sorted = values;
    std::ranges::sort(sorted);
    EXPECT_EQ(median_of(values), (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2);
    EXPECT_EQ(quantile_of(values, 0.25), sorted[sorted.size() / 4]);
  }
}

TEST(CircularMedians, DropPeaksAndKeepSteps) {
  const std::vector<float> values{50, 1, 1, 1, 9, 9, 9, 1, 1};
  EXPECT_THAT(circular_medians(values, 1), testing::ElementsAre(1, 1, 1, 1, 9, 9, 9, 1, 1));
}

TEST(Paths, HaveTheLowestDegreeThatFits) {
  std::mt19937 random(2);
  std::normal_distribution<double> scatter(0, 1e-6);
  for (const size_t degree : {0, 1, 2}) {
    const auto frequency_at = [&](double time) {
      return 0.1 + (degree > 0 ? 1e-3 * time / 1e5 : 0) +
             (degree > 1 ? 1e-3 * std::pow(time / 1e5, 2) : 0);
    };
    std::vector<PathPoint> points;
    for (int time = 0; time < 100'000; time += 2000) {
      points.push_back({1.0 * time, frequency_at(time) + scatter(random), 1e-6, 100, 100, 100, 1});
    }
    const Path path(points, 1.0 / 4000);
    EXPECT_EQ(path.degree(), degree);
    EXPECT_NEAR(path.frequency_at(31'000), frequency_at(31'000), 1e-6);
  }
}

TEST(Masks, ScaleEverySampleUpToTheBandsEnds) {
  const IqSamples before = white_noise(5000, 3);
  Band band = band_of(before);
  Spectrogram spectrogram;
  spectrogram.measure(band, 128, Spectrogram::Impulses::kKeep);
  Mask mask(spectrogram);
  for (int64_t frame = 0; frame < spectrogram.frames(); ++frame) {
    for (int64_t bin = 0; bin < 128; ++bin) mask.scale(frame, bin, 0.25F);
  }
  BlindMap blind(band);
  std::mt19937_64 random(4);
  mask.apply(band, spectrogram.noise(), blind, random);
  for (size_t i = 0; i < before.size(); ++i) {
    ASSERT_LT(std::abs(band.samples[i] - 0.25F * before[i]), 1e-4) << i;
  }
  EXPECT_GT(blind.blinded_share(), 0.96);
}

TEST(BlindMaps, ListHeavyLossesAndCountLightOnes) {
  const Band band = band_of(IqSamples(6400));
  BlindMap blind(band);
  blind.add({1600, 3200, 0, 0.25}, 1);
  blind.add({0, 6400, -0.5, -0.25}, 0.1);
  EXPECT_THAT(blind.blinded(), testing::ElementsAre(testing::FieldsAre(1600, 3200, 0, 0.25)));
  EXPECT_NEAR(blind.blinded_share(), 1.0 / 16 + 0.1 / 4, 1e-6);
}

TEST(EdgeLift, HasTheGainsThatWhiteningUndoes) {
  constexpr int kPoints = 64;
  const EdgeLift lift;
  const std::vector<float> filter = band_filter_gains(kPoints);
  const std::vector<float> both = lift.band_gains(kPoints);
  for (int point = 5; point < kPoints - 4; ++point) {
    IqSamples tone(5000);
    add_tone({.start_hz = 1.0 * point - kPoints / 2.0, .power = 1}, kPoints, tone);
    lift.apply(tone);
    EXPECT_NEAR(std::abs(tone[1024]) * filter[point], both[point], 1e-4) << point;
    EXPECT_NEAR(20 * std::log10(both[point]), 0, 3) << point;
  }
}

}  // namespace
}  // namespace chirpgrid::clean
