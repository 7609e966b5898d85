#include "workunits/split/layout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "tests/workunits/split/split_units.h"
#include "workunits/input_error.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/split/noise_model.h"

namespace chirpgrid {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

double longest_fft_s(const StreamLayout& layout) {
  return std::bit_floor(layout.unit.narrowband().fft_lengths()) / layout.band_rate_hz();
}

// Any sweep lies in one band if the bands reach both ends and neighbours share that much.
void expect_bands_to_hold(const StreamLayout& layout, double sweep_hz) {
  EXPECT_NEAR(layout.place(0, 0).usable.low_hz, layout.selected.low_hz, 1e-6);
  EXPECT_NEAR(layout.place(layout.bands - 1, 0).usable.high_hz, layout.selected.high_hz, 1e-6);
  for (int band = 1; band < layout.bands; ++band) {
    ASSERT_GE(layout.place(band - 1, 0).usable.high_hz - layout.place(band, 0).usable.low_hz,
              sweep_hz - 1e-6);
  }
}

void expect_slots_to_hold(const StreamLayout& layout, double duration_s) {
  constexpr double kHalfTheFilterS = 0.005;
  const UnitPlace last = layout.place(0, layout.slots - 1);
  EXPECT_NEAR(layout.place(0, 0).start_s, 0, kHalfTheFilterS);
  EXPECT_NEAR(last.start_s + last.duration_s, layout.stream.duration_s(), kHalfTheFilterS);
  for (int64_t slot = 1; slot < layout.slots; ++slot) {
    const UnitPlace earlier = layout.place(0, slot - 1);
    ASSERT_GE(earlier.start_s + earlier.duration_s - layout.place(0, slot).start_s,
              duration_s - 1e-9);
  }
}

TEST(Layout, AnySignalWithinTheDriftLimitLiesWholeInSomeUnit) {
  std::mt19937_64 random(1);
  const auto between = [&](double least, double most) {
    return least * std::pow(most / least, std::uniform_real_distribution<>()(random));
  };
  for (int trial = 0; trial < 60; ++trial) {
    const Stream stream = made_up_stream(between(500, 2e7), between(1, 1000), 1420e6);
    SearchSettings settings;
    settings.max_drift_hz_per_s = trial % 10 == 0 ? 200 : between(0.1, 50);
    FrequencyRange range;
    if (trial % 3 == 0) {
      range.low_hz = stream.low_hz() + between(0.01, 0.9) * stream.sample_rate_hz;
      range.high_hz = range.low_hz + between(10, 1e5);
    }
    SCOPED_TRACE(testing::Message() << "trial " << trial << ", " << stream.sample_rate_hz << " Hz");
    const StreamLayout layout = lay_out_one(stream, settings, range);
    expect_bands_to_hold(layout, settings.max_drift_hz_per_s * longest_fft_s(layout));
    expect_slots_to_hold(layout, longest_fft_s(layout));
    // Only a sweep across more than the whole stream goes unsearched.
    EXPECT_GE(layout.unit.narrowband().chirp_ranges(0).limit_hz_per_s(),
              std::min(settings.max_drift_hz_per_s,
                       0.999 * stream.sample_rate_hz / longest_fft_s(layout)));
  }
}

TEST(Layout, ALongWideRecordingGetsFullSizeUnits) {
  const Stream stream = made_up_stream(2.5e6, 300);
  const RecordingLayout recording = lay_out({&stream, 1}, {});
  const StreamLayout& layout = recording.streams.front();
  EXPECT_NEAR(layout.band_rate_hz(), 10e3, 700);
  EXPECT_EQ(layout.unit_samples, 1U << 20);
  EXPECT_NEAR(longest_fft_s(layout), 14, 0.1);
  EXPECT_EQ(layout.slots, 3);
  // The usable share and the sweep ask for 1.18, and a quick FFT length for a little more.
  EXPECT_LT(layout.bands * layout.band_rate_hz(), 1.18 * 1.04 * stream.sample_rate_hz);
  EXPECT_EQ(recording.units, layout.units());
  EXPECT_NEAR(recording.size_bytes, recording.units * 2.0 * (1 << 20), 1e-3 * recording.size_bytes);
  EXPECT_DOUBLE_EQ(recording.operations,
                   recording.units * make_plan(layout.blank_unit(7)).total_operations());
}

TEST(Layout, AShortWideRecordingFillsOneUnitOfEachBand) {
  for (const double duration_s : {0.8, 1.0, 5.0, 12.7, 29.0, 50.0, 110.0}) {
    const StreamLayout layout = lay_out_one(made_up_stream(2.4e6, duration_s));
    EXPECT_EQ(layout.slots, 1) << duration_s;
    EXPECT_GT(layout.frames, 0.99 * layout.unit_samples) << duration_s;
    EXPECT_NEAR(layout.band_rate_hz(), 10500, 3500) << duration_s;
  }
}

TEST(Layout, ANarrowRecordingPassesThrough) {
  for (const double rate_hz : {1.0, 250.0, 1674.107143, 12001.0, 18000.0}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 200, 77500));
    EXPECT_EQ(layout.bands, 1);
    EXPECT_EQ(layout.blank_unit(0).band().sample_rate_hz(), rate_hz);
    EXPECT_EQ(layout.blank_unit(0).band().center_frequency_hz(), 77500);
  }
}

TEST(Layout, RealSamplesGiveOnlyTheUpperHalf) {
  Stream stream = made_up_stream(48000, 2);
  stream.real_valued = true;
  const StreamLayout layout = lay_out_one(stream);
  EXPECT_EQ(layout.place(0, 0).usable.low_hz, 0);
  EXPECT_EQ(layout.place(layout.bands - 1, 0).usable.high_hz, 24000);
}

TEST(Layout, ScrapsAndStreamsOutsideTheRangeGiveNoUnits) {
  const std::vector streams = {made_up_stream(1e6, 0.001, 1e8), made_up_stream(1e6, 2, 2e8),
                               made_up_stream(1e6, 2, 1e8)};
  const RecordingLayout recording = lay_out(streams, {}, {1e8, 1e8 + 100});
  EXPECT_EQ(recording.streams[0].units(), 0);
  EXPECT_EQ(recording.streams[1].units(), 0);
  EXPECT_EQ(recording.streams[2].bands, 1);
}

TEST(Layout, TheFastestDriftsAreSearchedWithShorterFfts) {
  SearchSettings settings;
  settings.max_drift_hz_per_s = kMaxDriftHzPerS;
  const StreamLayout layout = lay_out_one(made_up_stream(48000, 120), settings);
  const auto& ranges = layout.unit.narrowband().chirp_ranges();
  EXPECT_GT(ranges.begin()->limit_hz_per_s(), 200);
  EXPECT_EQ(ranges.rbegin()->limit_hz_per_s(), kMaxDriftHzPerS);
  expect_bands_to_hold(layout, ranges.begin()->limit_hz_per_s() * longest_fft_s(layout));
}

std::vector<v1::Detection::Type> searches_of(const SearchSettings& settings) {
  const Plan plan = make_plan(lay_out_one(made_up_stream(2000, 140), settings).blank_unit(0));
  std::vector<v1::Detection::Type> types;
  for (const auto& [type, runs] :
       {std::pair{v1::Detection::SPIKE, &LengthPlan::spikes},
        std::pair{v1::Detection::AUTOCORRELATION, &LengthPlan::autocorrelations},
        std::pair{v1::Detection::GAUSSIAN, &LengthPlan::gaussians},
        std::pair{v1::Detection::PULSE, &LengthPlan::pulses},
        std::pair{v1::Detection::TRIPLET, &LengthPlan::triplets}}) {
    if (std::ranges::any_of(plan.lengths, runs)) types.push_back(type);
  }
  return types;
}

TEST(SearchSettings, EachSearchHasItsSwitch) {
  using testing::ElementsAre;
  using Type = v1::Detection;
  SearchSettings settings;
  EXPECT_THAT(searches_of(settings), ElementsAre(Type::SPIKE, Type::PULSE, Type::TRIPLET));
  settings.beam_crossing_s = 13;
  settings.pulses = false;
  EXPECT_THAT(searches_of(settings), ElementsAre(Type::SPIKE, Type::GAUSSIAN, Type::TRIPLET));
  settings.spikes = settings.gaussians = settings.triplets = false;
  settings.autocorrelations = settings.pulses = true;
  EXPECT_THAT(searches_of(settings), ElementsAre(Type::AUTOCORRELATION, Type::PULSE));
}

TEST(SearchSettings, ThresholdsFollowTheFalseAlarmsUnlessGiven) {
  const Stream stream = made_up_stream(8192, 8);
  SearchSettings settings;
  settings.false_alarms = 0.3;
  const Plan plan = make_plan(lay_out_one(stream, settings).blank_unit(0));
  for (const auto type : {v1::Detection::SPIKE, v1::Detection::PULSE, v1::Detection::TRIPLET}) {
    EXPECT_NEAR(expected_false_alarms(plan, type), 0.1, 0.003);
  }
  const std::vector<Stream> many(100, stream);
  EXPECT_NEAR(lay_out(many, settings).streams[0].unit.narrowband().spikes().threshold(),
              plan.spikes.threshold + std::log(100), 0.1);
  settings.spike_threshold = 24;
  EXPECT_EQ(lay_out_one(stream, settings).unit.narrowband().spikes().threshold(), 24);
}

TEST(SearchSettings, NonsenseIsNamed) {
  const auto expect_refusal = [](const Stream& stream, auto change, const std::string& words) {
    SearchSettings settings;
    change(settings);
    EXPECT_THAT([&] { lay_out_one(stream, settings); },
                ThrowsMessage<InputError>(HasSubstr(words)));
  };
  const Stream stream = made_up_stream(1000, 10);
  expect_refusal(
      stream, [](SearchSettings& s) { s.max_drift_hz_per_s = -1; }, "maximum drift");
  expect_refusal(
      stream, [](SearchSettings& s) { s.false_alarms = NAN; }, "false alarms");
  expect_refusal(
      stream, [](SearchSettings& s) { s.spike_threshold = 2; }, "spike threshold");
  expect_refusal(
      stream, [](SearchSettings& s) { s.spikes = s.pulses = s.triplets = false; }, "beam crossing");
  expect_refusal(
      made_up_stream(1e12, 1), [](SearchSettings&) {}, "sample rate");
}

}  // namespace
}  // namespace chirpgrid
