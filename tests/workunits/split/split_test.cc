#include "workunits/split/split.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <system_error>

#include "tests/support/temp_folder.h"
#include "tests/workunits/split/instruction_sets.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/dsp/filters/band_filter.h"
#include "workunits/dsp/filters/packet.h"
#include "workunits/input_error.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace {

using testing::DoubleNear;
using testing::Each;

TEST(Split, NoToneLosesHalfADecibel) {
  for (const double rate_hz : {12001, 19000, 48000}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 3.6));
    const IqSamples noise = white_noise(layout.stream.samples, 1);
    for (int band = 0; band < layout.bands; ++band) {
      const FrequencyRange usable = layout.place(band, 0).usable;
      for (const double share : {0.0001, 0.03, 0.5, 0.8, 0.9999}) {
        const MadeUpTone tone{.start_hz = std::lerp(usable.low_hz, usable.high_hz, share),
                              .power = weak_power(layout)};
        IqSamples samples = noise;
        add_tone(tone, rate_hz, samples);
        EXPECT_NEAR(loss_db(split_samples(samples, layout).at(band), layout, tone, samples), 0, 0.5)
            << tone.start_hz << " Hz of " << rate_hz;
      }
    }
  }
}

TEST(Split, ADriftingToneKeepsItsSignAndItsTime) {
  const StreamLayout layout = lay_out_one(made_up_stream(250000, 5));
  const MadeUpTone tone{.start_hz = -61234.5, .drift_hz_per_s = 200, .power = weak_power(layout)};
  IqSamples samples = white_noise(layout.stream.samples, 2);
  add_tone(tone, 250000, samples);
  int holding = 0;
  for (const PlacedUnit& placed : split_samples(samples, layout)) {
    if (!placed.covers(tone.start_hz) || !placed.covers(tone.frequency_hz(5))) continue;
    EXPECT_NEAR(loss_db(placed, layout, tone, samples), 0, 0.5);
    ++holding;
  }
  EXPECT_EQ(holding, layout.slots);
}

TEST(Split, EverySlotHoldsItsOwnTime) {
  SearchSettings settings;
  settings.longest_fft_s = 0.5;  // So that the scratch file is gone round several times.
  settings.max_drift_hz_per_s = 100;
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 25), settings, {7000, 10000});
  const MadeUpTone tone{.start_hz = 7200, .drift_hz_per_s = 100, .power = weak_power(layout)};
  IqSamples samples = white_noise(layout.stream.samples, 14);
  add_tone(tone, 48000, samples);
  add_tone({.start_hz = 5000, .power = 10}, 48000,
           samples);  // Outside the range, so it is no harm.
  const std::vector<PlacedUnit> units = split_samples(samples, layout);
  EXPECT_EQ(units.size(), 9);
  for (const PlacedUnit& placed : units) {
    EXPECT_NEAR(loss_db(placed, layout, tone, samples), 0, 0.5) << placed.place.slot;
  }
}

// With no noise to hide behind, any alias or spur would be the strongest thing in its unit.
TEST(Split, APureToneAppearsNowhereElse) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 3.5));
  const double edge_hz = layout.band_center_hz(3) + layout.band_rate_hz() / 2;
  for (const double frequency_hz :
       {0.0, 1200.0, edge_hz + 1, edge_hz + 250, edge_hz + 600, edge_hz - 600, 23700.0, -15431.7}) {
    IqSamples samples(layout.stream.samples);
    add_tone({.start_hz = frequency_hz, .power = 1}, 48000, samples);
    for (const PlacedUnit& placed : split_samples(samples, layout)) {
      std::vector<double> powers = windowed_spectrum(placed.unit);
      const double tone_bin = (frequency_hz - placed.unit.band().base_frequency_hz()) /
                              layout.band_rate_hz() * layout.unit_samples;
      for (int bin = 0; bin < std::ssize(powers); ++bin) {
        if (std::abs(bin - tone_bin) < 10) powers[bin] = 0;
      }
      // Against the rest of the unit, and not the tone.
      const double mean = std::reduce(powers.begin(), powers.end()) / layout.unit_samples;
      EXPECT_LT(std::ranges::max(powers) / mean, 22)
          << frequency_hz << " Hz, in band " << placed.place.band;
    }
  }
}

TEST(Split, TheNoiseIsFlatUpToEachUnitsEdges) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 28));
  for (const PlacedUnit& placed : split_samples(white_noise(layout.stream.samples, 3), layout)) {
    EXPECT_THAT(power_by_frequency(placed.unit, 32), Each(DoubleNear(1, 0.07)));
  }
}

TEST(Split, AReceiversSlopeAndSteepEdgesAreFlattened) {
  const StreamLayout layout = lay_out_one(made_up_stream(12001, 22));
  IqSamples samples = white_noise(layout.stream.samples, 4);
  filter_in_place(band_filter_taps(2), samples);  // Passes under half of the band.
  for (size_t i = samples.size() - 1; i > 0; --i) {
    samples[i] += std::complex<float>(0, 0.5) * samples[i - 1];
  }
  // Only an excess makes false alarms. The survey errs the other way on the steepest slopes.
  EXPECT_THAT(power_by_frequency(split_samples(samples, layout).front().unit, 32),
              Each(testing::AllOf(testing::Gt(0.75), testing::Lt(1.05))));
}

TEST(Split, GapsAndPaddingGetNoiseAtTheLevelOfTheRest) {
  for (const auto& [rate_hz, duration_s] : {std::pair{48000, 7.0}, {10000, 7}, {1000, 1}}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, duration_s));
    IqSamples samples = white_noise(layout.stream.samples, 8);
    if (duration_s > 1) std::fill(samples.begin() + rate_hz, samples.begin() + 5 * rate_hz, 0);
    for (const PlacedUnit& placed : split_samples(samples, layout)) {
      EXPECT_THAT(power_by_time(placed.unit, 8), Each(DoubleNear(1, 0.2))) << rate_hz;
    }
    for (const PlacedUnit& placed : split_masked_samples(samples, layout)) {
      EXPECT_THAT(power_by_time(placed.unit, 8), Each(DoubleNear(1, 0.2))) << rate_hz;
    }
  }
}

// The unit's power in each tenth of a period, over the mean of all.
std::vector<double> power_by_phase(const PlacedUnit& placed, double period_s) {
  const std::vector<std::complex<double>> samples = decode_samples(placed.unit.samples());
  std::vector<double> powers(10);
  std::vector<double> counts(10);  // Unequal, since samples fall on the tenths' borders.
  for (size_t i = 0; i < samples.size(); ++i) {
    const double time_s =
        placed.place.start_s + static_cast<double>(i) / placed.unit.band().sample_rate_hz();
    const size_t tenth = static_cast<size_t>(time_s / period_s * 10) % 10;
    powers[tenth] += std::norm(samples[i]);
    ++counts[tenth];
  }
  std::ranges::transform(powers, counts, powers.begin(), std::divides());
  const double mean = std::reduce(powers.begin(), powers.end()) / 10;
  for (double& power : powers) power /= mean;
  return powers;
}

// Left as zeros, they would make a pulse of the noise between them.
TEST(Split, RegularShortDropoutsLeaveTheNoiseSteadyAndFlat) {
  SearchSettings settings;
  settings.longest_fft_s = 1;  // For several slots.
  for (const int rate_hz : {10000, 48000}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 16), settings);
    ASSERT_GT(layout.slots, 1);
    IqSamples samples = white_noise(layout.stream.samples, 16);
    for (int64_t first = 0; first < layout.stream.samples; first += rate_hz / 100) {
      std::fill_n(samples.begin() + first, rate_hz / 500, 0);
    }
    for (const PlacedUnit& placed : split_masked_samples(samples, layout, 777)) {
      EXPECT_THAT(power_by_phase(placed, 0.01), Each(DoubleNear(1, 0.08))) << rate_hz;
      EXPECT_THAT(power_by_frequency(placed.unit, 16), Each(DoubleNear(1, 0.08))) << rate_hz;
    }
  }
}

TEST(Split, ScatteredMaskedSamplesCostAToneOnlyTheirShare) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 3.6));
  const MadeUpTone tone{.start_hz = layout.band_center_hz(2) + 700, .power = weak_power(layout)};
  // The noise that fills in for them scatters a single loss by about 0.4 dB.
  constexpr int kDraws = 30;
  double sum_db = 0;
  for (int seed = 17; seed < 17 + kDraws; ++seed) {
    IqSamples samples = white_noise(layout.stream.samples, seed);
    add_tone(tone, 48000, samples);
    for (size_t i = 0; i < samples.size(); i += 7) samples[i] = 0;
    sum_db += loss_db(split_masked_samples(samples, layout).at(2), layout, tone, samples);
  }
  EXPECT_NEAR(sum_db / kDraws, 0, 0.3);
}

TEST(Split, AJumpInGainIsLevelled) {
  const StreamLayout layout = lay_out_one(made_up_stream(10000, 27));
  IqSamples samples = white_noise(layout.stream.samples, 9);
  for (size_t i = 196608; i < samples.size(); ++i) samples[i] *= 2;
  const std::vector<double> powers = power_by_time(split_samples(samples, layout).front().unit, 8);
  EXPECT_NEAR(powers.back() / powers.front(), 1, 0.35);
}

TEST(Split, TheTailIsKept) {
  for (const auto& [rate_hz, duration_s] : {std::pair{48000, 4.7}, {10000, 1}, {1000, 1}}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, duration_s));
    const MadeUpTone tone{.start_hz = 123, .power = 4, .on_s = duration_s - 0.1};
    IqSamples samples = white_noise(layout.stream.samples, 10);
    add_tone(tone, rate_hz, samples);
    double found_s = 0;
    for (const PlacedUnit& placed : split_samples(samples, layout)) {
      for (const v1::Detection& strong : placed.cleaning.detections()) {
        if (std::abs(strong.detection_frequency_hz() - tone.start_hz) > 20) continue;
        found_s = std::max(found_s, placed.place.start_s + strong.time_s());
      }
    }
    EXPECT_NEAR(found_s, duration_s - 0.05, 0.05) << rate_hz;
  }
}

TEST(Split, SilenceGivesNoUnits) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 1));
  EXPECT_TRUE(split_samples(IqSamples(layout.stream.samples), layout).empty());
}

TEST(Split, TheScaleOfTheSamplesDoesNotMatter) {
  const StreamLayout layout = lay_out_one(made_up_stream(20000, 3.5));
  const MadeUpTone tone{.start_hz = 50, .power = weak_power(layout)};
  IqSamples samples = white_noise(layout.stream.samples, 11);
  add_tone(tone, 20000, samples);
  for (const float scale : {1e-25F, 1e14F}) {
    IqSamples scaled = samples;
    for (std::complex<float>& sample : scaled) sample *= scale;
    add_tone({.start_hz = 1000, .power = 100.0 * scale * scale}, 20000, scaled);
    EXPECT_NEAR(loss_db(split_samples(scaled, layout).at(1), layout, tone, samples), 0, 0.5);
  }
}

// The strong sweep sends its units through cleaning.
TEST(Split, EachInstructionSetKeepsTonesAndFlattensNoise) {
  SearchSettings settings;
  settings.longest_fft_s = 1;
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 16), settings);
  ASSERT_NE(layout.first_frame(layout.slots - 1) % kPacketFrames, 0);
  const MadeUpTone weak{.start_hz = layout.band_center_hz(1) + 300, .power = weak_power(layout)};
  const MadeUpTone sweep{
      .start_hz = layout.band_center_hz(3) - 1500, .drift_hz_per_s = 200, .power = 100};
  IqSamples samples = white_noise(layout.stream.samples, 18);
  add_tone(weak, 48000, samples);
  add_tone(sweep, 48000, samples);
  with_each_instruction_set([&] {
    const std::vector<PlacedUnit> units = split_samples(samples, layout);
    ASSERT_EQ(std::ssize(units), layout.units());
    for (const PlacedUnit& placed : units) {
      if (placed.place.band == 1) {
        EXPECT_NEAR(loss_db(placed, layout, weak, samples), 0, 0.5);
      }
      EXPECT_EQ(placed.cleaning.signals_size(), placed.place.band == 3 ? 1 : 0);
      EXPECT_THAT(power_by_frequency(placed.unit, 16), Each(DoubleNear(1, 0.08)));
    }
  });
}

TEST(Split, UnitsDependOnNeitherThreadsNorBlocks) {
  SearchSettings settings;
  settings.longest_fft_s = 0.25;
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 20), settings);
  IqSamples samples = white_noise(layout.stream.samples, 12);
  add_tone({.start_hz = 3000, .drift_hz_per_s = 5, .power = 100}, 48000, samples);
  const std::vector<PlacedUnit> first = split_samples(samples, layout, 1, 65536);
  const std::vector<PlacedUnit> again = split_samples(samples, layout, 5, 777);
  ASSERT_EQ(std::ssize(first), layout.units());
  ASSERT_EQ(again.size(), first.size());
  for (size_t i = 0; i < first.size(); ++i) {
    EXPECT_TRUE(first[i].unit.SerializeAsString() == again[i].unit.SerializeAsString()) << i;
    EXPECT_EQ(first[i].cleaning.DebugString(), again[i].cleaning.DebugString()) << i;
  }
}

TEST(Split, FailuresEndItCleanly) {
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 3));
  const IqSamples samples = white_noise(layout.stream.samples, 13);
  const TempFolder folder;
  SplitOptions options;
  options.scratch_folder = folder.path();
  const auto split = [&](int64_t readable, const UnitSink& sink) {
    LoopReader reader(samples, readable);
    split_stream(reader, layout, options, sink);
  };
  const UnitSink refuse = [](const SplitUnit&) { throw std::range_error("full"); };
  EXPECT_THAT([&] { split(1000, refuse); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("ends after 1000 of")));
  EXPECT_THROW(split(layout.stream.samples, refuse), std::range_error);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  options.scratch_folder = folder / "missing";
  EXPECT_THROW(split(layout.stream.samples, refuse), std::system_error);
}

}  // namespace
}  // namespace chirpgrid
