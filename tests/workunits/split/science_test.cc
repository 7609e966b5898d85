// From samples through the split and the search to detections.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "gpu/seti/engine.h"
#include "gpu/seti/search.h"
#include "tests/workunits/split/split_units.h"
#include "workunits/seti/split/noise_model.h"

namespace chirpgrid {
namespace {

// Those of the search and of cleaning in the units' usable bands, with times from the stream's
// start.
std::vector<v1::SetiRecord> search_samples(const IqSamples& samples, const StreamLayout& layout) {
  const std::unique_ptr<Engine> engine = make_cpu_engine(1);
  std::vector<v1::SetiRecord> detections;
  for (const PlacedUnit& placed : split_samples(samples, layout)) {
    v1::Result result = search_unit(prepare_unit(placed.unit), *engine).value();
    for (const v1::Detection& strong : placed.cleaning.detections()) {
      EXPECT_TRUE(result.add_detections()->ParseFromString(strong.SerializeAsString()));
    }
    for (v1::SetiRecord detection : result.detections()) {
      detection.set_time_s(detection.time_s() + placed.place.start_s);
      if (placed.covers(detection.detection_frequency_hz())) detections.push_back(detection);
    }
  }
  return detections;
}

v1::SetiRecord strongest_detection(const MadeUpTone& tone, const StreamLayout& layout,
                                   uint64_t seed = 1) {
  IqSamples samples = white_noise(layout.stream.samples, seed);
  add_tone(tone, layout.stream.sample_rate_hz, samples);
  const std::vector<v1::SetiRecord> detections = search_samples(samples, layout);
  if (detections.empty()) return {};
  return std::ranges::max(detections, {}, &v1::SetiRecord::peak_power);
}

TEST(SplitAndSearch, ASteadyToneAtABandsCentreHasNoDrift) {
  for (const double rate_hz : {12001, 24000}) {
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 2, 77500));
    const double center_hz = layout.band_center_hz(std::min(1, layout.bands - 1));
    // The next drift loses so little that noise often prefers it, to either side.
    std::vector<v1::SetiRecord> draws;
    for (uint64_t seed = 1; seed <= 9; ++seed) {
      draws.push_back(strongest_detection(
          {.start_hz = center_hz - 77500, .power = 1.3 * weak_power(layout)}, layout, seed));
    }
    std::ranges::sort(draws, {}, &v1::SetiRecord::chirp_rate_hz_per_s);
    const v1::SetiRecord& found = draws[draws.size() / 2];
    EXPECT_EQ(found.type(), v1::Detection::SPIKE);
    EXPECT_NEAR(found.detection_frequency_hz(), center_hz, 1e-6);
    EXPECT_EQ(found.chirp_rate_hz_per_s(), 0);
  }
}

TEST(SplitAndSearch, AChirpInOneSecondComesBackWithinHalfABin) {
  SearchSettings settings;
  settings.max_drift_hz_per_s = 200;
  for (const double rate_hz : {1000, 10000, 48000}) {
    const MadeUpTone tone{
        .start_hz = 0.31 * rate_hz, .drift_hz_per_s = -170, .power = 1000 / rate_hz};
    const StreamLayout layout = lay_out_one(made_up_stream(rate_hz, 1), settings);
    const v1::SetiRecord found = strongest_detection(tone, layout);
    const double bin_hz =
        layout.band_rate_hz() / std::bit_floor(layout.unit.narrowband().fft_lengths());
    EXPECT_NEAR(found.detection_frequency_hz(), tone.frequency_hz(found.time_s()), bin_hz / 2);
    EXPECT_NEAR(found.chirp_rate_hz_per_s(), tone.drift_hz_per_s, bin_hz * bin_hz);
  }
}

TEST(SplitAndSearch, NoiseGivesThePredictedFalseAlarms) {
  SearchSettings settings;
  settings.false_alarms = 90;
  const StreamLayout layout = lay_out_one(made_up_stream(96000, 3.5), settings);
  const Plan plan = make_plan(layout.blank_unit(0));
  const NoiseModel model(plan);
  std::map<v1::Detection::Type, int> counts;
  int unlikely = 0;
  for (const v1::SetiRecord& found :
       search_samples(white_noise(layout.stream.samples, 2), layout)) {
    ++counts[found.type()];
    if (model.chance(found, static_cast<double>(layout.units())) < 0.01) ++unlikely;
  }
  for (const auto type : {v1::Detection::SPIKE, v1::Detection::PULSE, v1::Detection::TRIPLET}) {
    EXPECT_GT(counts[type], 30 / 2) << v1::Detection::Type_Name(type);
    EXPECT_LT(counts[type], 30 * 2) << v1::Detection::Type_Name(type);
  }
  EXPECT_EQ(unlikely, 0);
}

}  // namespace
}  // namespace chirpgrid
