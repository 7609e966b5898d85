// What cleaning leaves in units, and what it says of them. tests/science/ has the rows that follow.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "tests/injection/interference.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/dsp/filters/band_filter.h"

namespace chirpgrid {
namespace {

using testing::DoubleNear;
using testing::Each;

// Noise passes it in one large unit of 3,000.
constexpr double kHighestNoisePower = 22;

void expect_only_noise(const PlacedUnit& placed) {
  EXPECT_LT(std::ranges::max(windowed_spectrum(placed.unit)), kHighestNoisePower);
  EXPECT_THAT(power_by_frequency(placed.unit, 16), Each(DoubleNear(1, 0.12)));
  EXPECT_THAT(power_by_time(placed.unit, 16), Each(DoubleNear(1, 0.12)));
}

void expect_measured(const PlacedUnit& placed, const MadeUpTone& tone, double rate_hz) {
  ASSERT_EQ(placed.cleaning.signals_size(), 1);
  for (const v1::StrongSignal::Point& point : placed.cleaning.signals(0).points()) {
    const v1::Detection& found = placed.cleaning.detections(static_cast<int>(point.detection()));
    EXPECT_NEAR(found.detection_frequency_hz(),
                tone.frequency_hz(placed.place.start_s + found.time_s()), 0.05);
    EXPECT_NEAR(found.chirp_rate_hz_per_s(), tone.drift_hz_per_s, 0.05);
    EXPECT_NEAR(to_db(point.cn0_hz()), to_db(tone.power * rate_hz), 1);
  }
}

TEST(Cleaning, PlainNoiseAndWeakTonesAreLeftAlone) {
  const StreamLayout layout = lay_out_one(made_up_stream(96000, 7));
  IqSamples samples = white_noise(layout.stream.samples, 1);
  add_tone({.start_hz = 1234.5, .power = weak_power(layout)}, 96000, samples);
  for (const PlacedUnit& placed : split_samples(samples, layout)) {
    EXPECT_EQ(placed.cleaning.DebugString(), "");
    EXPECT_EQ(placed.recorded, "");
  }
}

TEST(Cleaning, ACarrierIsMeasuredAndGoneAnywhereInASubBand) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 3.6));
  const FrequencyRange usable = layout.place(2, 0).usable;
  for (const double power : {0.02, 1e4}) {
    for (const double share : {0.001, 0.03, 0.5, 0.999}) {
      SCOPED_TRACE(testing::Message() << power << " at " << share);
      const MadeUpTone tone{.start_hz = std::lerp(usable.low_hz, usable.high_hz, share),
                            .power = power};
      IqSamples samples = white_noise(layout.stream.samples, 2);
      add_tone(tone, 48000, samples);
      const std::vector<PlacedUnit> units = split_samples(samples, layout);
      expect_measured(units.at(2), tone, 48000);
      EXPECT_NE(units.at(2).recorded, "");
      std::ranges::for_each(units, expect_only_noise);
    }
  }
}

TEST(Cleaning, SoIsASweepFarBeyondTheDriftLimit) {
  const StreamLayout layout = lay_out_one(made_up_stream(10000, 7));
  const MadeUpTone sweep{.start_hz = -1000, .drift_hz_per_s = 200, .power = 3000};
  IqSamples samples = white_noise(layout.stream.samples, 6);
  add_tone(sweep, 10000, samples);
  const PlacedUnit placed = split_samples(samples, layout).front();
  expect_measured(placed, sweep, 10000);
  expect_only_noise(placed);
}

TEST(Cleaning, ATrainOfShortBurstsIsOneSignalAndLeavesNoComb) {
  const StreamLayout layout = lay_out_one(made_up_stream(8000, 8.2));
  for (const auto& [width_s, cn0_db_hz] : {std::pair{0.0028, 65.0}, {0.01, 42}, {0.03, 32}}) {
    SCOPED_TRACE(width_s);
    const Carrier train{.start_hz = 1320.7,
                        .drift_hz_per_s = 3,
                        .cn0_db_hz = cn0_db_hz,
                        .marks = periodic_marks(0.02, 8.7 * width_s, width_s, 8.2)};
    IqSamples samples = white_noise(layout.stream.samples, 3);
    add_carrier(train, 8000, samples);
    const PlacedUnit placed = split_samples(samples, layout).front();
    expect_only_noise(placed);
    ASSERT_EQ(placed.cleaning.detections_size(), 1);
    const v1::Detection& found = placed.cleaning.detections(0);
    const v1::StrongSignal::Point& point = placed.cleaning.signals(0).points(0);
    EXPECT_EQ(found.type(), v1::Detection::PULSE);
    EXPECT_NEAR(found.period_s(), 8.7 * width_s, 1e-4);
    EXPECT_NEAR(found.chirp_rate_hz_per_s(), 3, 3 * point.drift_error_hz_per_s());
    EXPECT_NEAR(to_db(point.cn0_hz()), cn0_db_hz, 1);
  }
}

TEST(Cleaning, AWeakToneKeepsItsPowerBesideAPureCarrier) {
  const StreamLayout layout = lay_out_one(made_up_stream(10000, 27));
  for (const double distance_hz : {765.5, 3.0}) {
    const MadeUpTone weak{.start_hz = 1234.5 + distance_hz, .power = weak_power(layout)};
    IqSamples quiet = white_noise(layout.stream.samples, 5);
    add_tone(weak, 10000, quiet);
    IqSamples samples = quiet;
    add_tone({.start_hz = 1234.5, .power = 1e4}, 10000, samples);
    EXPECT_NEAR(loss_db(split_samples(samples, layout).front(), layout, weak, quiet), 0, 0.5);
  }
}

TEST(Cleaning, AndThroughAHugeClick) {
  for (const double rate_hz : {10000, 48000}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 7));
    const MadeUpTone tone{.start_hz = 300, .power = weak_power(layout)};
    IqSamples quiet = white_noise(layout.stream.samples, 7);
    add_tone(tone, rate_hz, quiet);
    for (const float click : {500.0F, 1e9F}) {
      IqSamples samples = quiet;
      samples[30000] = click;
      for (const PlacedUnit& placed : split_samples(samples, layout)) {
        if (!placed.covers(tone.start_hz)) continue;
        EXPECT_NEAR(loss_db(placed, layout, tone, quiet), 0, 0.5) << click << " in " << rate_hz;
      }
    }
  }
}

TEST(Cleaning, WhatAWideSignalCoversIsSaidToBeBlinded) {
  const StreamLayout layout = lay_out_one(made_up_stream(10000, 13.2));
  // A tenth of the band round its centre, for a quarter of the time.
  IqSamples wide = white_noise(layout.stream.samples, 8);
  filter_in_place(band_filter_taps(10), wide);
  IqSamples samples = white_noise(layout.stream.samples, 9);
  for (size_t i = 40000; i < 73000; ++i) samples[i] += 30.0F * wide[i];
  const PlacedUnit placed = split_samples(samples, layout).front();
  expect_only_noise(placed);
  ASSERT_EQ(placed.cleaning.signals_size(), 1);
  EXPECT_TRUE(placed.cleaning.signals(0).broadband());
  EXPECT_THAT(placed.cleaning.blinded_share(),
              testing::AllOf(testing::Gt(0.025), testing::Lt(0.05)));
  const auto is_blinded = [&](double frequency_hz, double time_s) {
    return std::ranges::any_of(placed.cleaning.blinded(), [&](const v1::BlindRange& range) {
      return range.low_hz() < frequency_hz && frequency_hz < range.high_hz() &&
             range.first_s() < time_s && time_s < range.last_s();
    });
  };
  EXPECT_TRUE(is_blinded(-300, 4.5));
  EXPECT_TRUE(is_blinded(300, 7));
  EXPECT_FALSE(is_blinded(0, 9));
  EXPECT_FALSE(is_blinded(1500, 5));
}

}  // namespace
}  // namespace chirpgrid
