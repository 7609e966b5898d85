#include "workunits/seti/synth/made_up_unit.h"

#include <gtest/gtest.h>

#include "workunits/seti/exact/judge.h"
#include "workunits/seti/exact/prepared_unit.h"

namespace chirpgrid {
namespace {

void expect_all_found(const UnitRecipe& recipe, size_t signal_count) {
  const std::vector<PlantedSignal> signals = one_signal_of_each_type(recipe);
  const PreparedUnit unit = prepare_unit(make_up_unit(recipe, signals));
  const v1::Result result = search_exactly(unit);
  EXPECT_EQ(signals.size(), signal_count);
  EXPECT_FALSE(result.overflow());
  for (const PlantedSignal& signal : signals) {
    EXPECT_TRUE(find_planted(unit.plan, signal, result))
        << v1::Detection::Type_Name(signal.type) << ", seed " << recipe.seed << ", encoding "
        << recipe.encoding;
  }
}

TEST(MadeUpUnit, EachTypeIsFoundInEachEncoding) {
  for (const auto encoding : {v1::Samples::SAH_2_BIT, v1::Samples::SAH_4_BIT,
                              v1::Samples::SAH_8_BIT, v1::Samples::COMPLEX_INT8}) {
    expect_all_found({.encoding = encoding}, 5);
  }
}

TEST(MadeUpUnit, EachTypeIsFoundInTheSmallestUnit) {
  for (uint64_t seed = 1; seed <= 5; ++seed)
    expect_all_found({.seed = seed, .sample_count = 4096}, 5);
}

TEST(MadeUpUnit, ATrackingUnitHasAllButAGaussian) {
  expect_all_found({.motion = TelescopeMotion::kTracking}, 4);
}

TEST(MadeUpUnit, ADriftingToneComesBackWithItsRateAndPower) {
  const UnitRecipe recipe{.max_chirp_hz_per_s = 0.5};
  PlantedSignal tone = one_signal_of_each_type(recipe).front();
  tone.power = 200;
  const PreparedUnit unit = prepare_unit(make_up_unit(recipe, {tone}));
  const auto found = find_planted(unit.plan, tone, search_exactly(unit));
  ASSERT_TRUE(found);
  EXPECT_GT(tone.chirp_rate_hz_per_s, 0.1);
  EXPECT_NEAR(found->chirp_rate_hz_per_s(), tone.chirp_rate_hz_per_s, 0.003);
  EXPECT_NEAR(found->peak_power(), 200, 60);  // Three times the noise's effect, sqrt(2 * 200).
}

TEST(MadeUpUnit, NoiseAloneHoldsNoSignal) {
  EXPECT_EQ(search_exactly(prepare_unit(make_up_unit({}))).detections_size(), 0);
}

TEST(MadeUpUnit, ASignalIsNotFoundWhereItWasNotPlanted) {
  std::vector<PlantedSignal> signals = one_signal_of_each_type({});
  const PreparedUnit unit = prepare_unit(make_up_unit({}, signals));
  const v1::Result result = search_exactly(unit);
  for (PlantedSignal& signal : signals) {
    signal.start_frequency_hz -= 3 * unit.plan.band.sample_rate_hz / signal.fft_length;
    if (signal.type == v1::Detection::AUTOCORRELATION) signal.period_s *= 1.1;
    EXPECT_FALSE(find_planted(unit.plan, signal, result)) << signal.type;
  }
}

TEST(MadeUpUnit, TheSeedAloneDecidesTheNoise) {
  EXPECT_EQ(make_up_unit({.seed = 7}).samples().data(), make_up_unit({.seed = 7}).samples().data());
  EXPECT_NE(make_up_unit({.seed = 7}).samples().data(), make_up_unit({.seed = 8}).samples().data());
}

TEST(MadeUpUnit, ProductionUnitsAreAsMuchWorkAsRealOnes) {
  const auto pairs = [](TelescopeMotion motion) {
    return make_plan(made_up_settings(production_recipe(motion))).pair_count();
  };
  EXPECT_NEAR(pairs(TelescopeMotion::kDrifting), 193'473, 2000);
  EXPECT_NEAR(pairs(TelescopeMotion::kTracking), 146'015, 2000);
}

}  // namespace
}  // namespace chirpgrid
