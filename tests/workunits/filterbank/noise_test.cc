// Whatever a receiver makes of noise, a unit holds noise of one level and nothing else.

#include <gmock/gmock.h>

#include <numeric>

#include "tests/injection/filterbank/scene.h"
#include "workunits/input_error.h"
#include "workunits/tones/filterbank/make_unit.h"
#include "workunits/tones/filterbank/recorded_powers.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones::filterbank {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr int64_t kChannels = 1 << 15;

SpectraLayout layout_of(const SpectraShape& shape, double max_drift_hz_per_s = 4,
                        FrequencyRange range = {}, double from_s = 0, double to_s = INFINITY,
                        const Rounding& rounding = {}) {
  Stream stream{.sample_rate_hz = static_cast<double>(shape.channels) * shape.channel_hz,
                .start_s = from_s};
  to_s = std::min(to_s, static_cast<double>(shape.spectra) * shape.spectrum_s);
  stream.samples = std::llround((to_s - from_s) * stream.sample_rate_hz);
  Settings settings;
  settings.max_drift_hz_per_s = max_drift_hz_per_s;
  return {shape, stream, range, settings, rounding};
}

struct OneUnit : SplitUnit {
  OneUnit(const SpectraSource& source, const SpectraShape& shape, const Rounding& rounding = {}) {
    const SpectraLayout layout = layout_of(shape, 4, {}, 0, INFINITY, rounding);
    Window window;
    static_cast<SplitUnit&>(*this) = make_unit(source, layout, layout.cut(0), window).value();
    search = Plan(unit).search();
    sigmas = decode_recorded_powers(unit.samples().data(), "");
  }
  explicit OneUnit(const SpectraScene& scene) : OneUnit(scene, scene.shape) {}

  // Of the sums over boxes of so many bins and all rows, each over the root of its size.
  [[nodiscard]] std::pair<double, double> scatter_and_highest(size_t width) const {
    std::vector<double> sums(search.bins() / width);
    for (size_t i = 0; i < sigmas.size(); ++i) {
      if (const size_t box = i % search.bins() / width; box < sums.size()) sums[box] += sigmas[i];
    }
    const double size = static_cast<double>(width) * search.rows();
    const double squares = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
    return {std::sqrt(squares / static_cast<double>(sums.size()) / size),
            std::ranges::max(sums) / std::sqrt(size)};
  }

  void expect_plain_noise() const {
    for (const size_t width : {1, 8, 64}) {
      const auto [scatter, highest] = scatter_and_highest(width);
      const double boxes = search.bins() / static_cast<double>(width);
      EXPECT_NEAR(scatter, 1, 0.025 + 3 / std::sqrt(2 * boxes)) << width;
      const double shape =
          search.powers().degrees_of_freedom() / 2 * search.rows() * static_cast<double>(width);
      EXPECT_LT(normal_sigmas(highest, shape), std::sqrt(2 * std::log(boxes)) + 1) << width;
    }
    for (const v1::StrongSignal& signal : cleaning.signals())
      EXPECT_TRUE(signal.dc()) << cleaning.DebugString();
    EXPECT_EQ(cleaning.blinded_share(), 0);
  }

  v1::ToneSearch search;
  std::vector<float> sigmas;
};

SpectraScene rippled_scene(double degrees_of_freedom = kGreenBankDegreesOfFreedom) {
  SpectraScene scene(green_bank_shape(kChannels));
  scene.degrees_of_freedom = degrees_of_freedom;
  scene.shape.spectrum_s *= std::min(degrees_of_freedom / kGreenBankDegreesOfFreedom, 1.0);
  scene.add_coarse_channels(kChannels / 2, 0.03);
  return scene;
}

TEST(FilterbankNoise, HasItsDegreesOfFreedomMeasured) {
  for (const double degrees : {2.0, 8.0, 204.0, 2e4}) {
    const OneUnit made(rippled_scene(degrees));
    SCOPED_TRACE(degrees);
    made.expect_plain_noise();
    EXPECT_NEAR(made.search.powers().degrees_of_freedom() / degrees, 1, 0.03);
    EXPECT_THAT(made.search.powers().bin_correlations(), IsEmpty());
    EXPECT_EQ(made.cleaning.signals_size(), 2);
  }
}

TEST(FilterbankNoise, LevelIsGoodToATenthOfAPercentAmongWeakTones) {
  SpectraScene scene(green_bank_shape(4 * kChannels));
  for (double channel = 500; channel < 4 * kChannels; channel += 1000) {
    scene.tones.push_back({channel, std::sin(channel), scene.cn0_hz_for(12)});
  }
  scene.add_coarse_channels(4 * kChannels, 0.03);
  const SpectraLayout layout = layout_of(scene.shape);
  Window window;
  make_unit(scene, layout, layout.cut(0), window);
  double squares = 0;
  for (int64_t channel = 0; channel < scene.shape.channels; ++channel) {
    const double error =
        window.noise.gains[0] * window.noise.levels[channel] / scene.stages[0](0, channel & ~1, 1) -
        1;
    squares += error * error;
  }
  EXPECT_LT(std::sqrt(squares / static_cast<double>(scene.shape.channels)), 0.001);
}

TEST(FilterbankNoise, StepsAndChangingGainsCostNothing) {
  SpectraScene scene = rippled_scene();
  scene.stages.emplace_back([](int64_t spectrum, int64_t channel, double power) {
    const double gain =
        1 + 0.3 * std::sin(2.0 * static_cast<double>(spectrum)) + (spectrum > 9 ? 3 : 0);
    const double tilt =
        1 + 0.04 * std::cos(static_cast<double>(spectrum) + 1e-4 * static_cast<double>(channel));
    return power * gain * tilt * (channel > 5003 ? 2 : 1) * (channel > 21007 ? 0.9 : 1);
  });
  OneUnit(scene).expect_plain_noise();
}

TEST(FilterbankNoise, ChannelsMayEachHaveTheirOwnGain) {
  SpectraScene scene = rippled_scene();
  scene.stages.emplace_back([](int64_t, int64_t channel, double power) {
    return power * (1 + 0.1 * std::sin(static_cast<double>(channel * channel % 10007)));
  });
  const OneUnit made(scene);
  EXPECT_LT(made.scatter_and_highest(1).second, 6);
  EXPECT_NEAR(made.search.powers().degrees_of_freedom(), kGreenBankDegreesOfFreedom, 10);
}

TEST(FilterbankNoise, FewBitsAndOffsetsCostNothing) {
  const std::vector<double (*)(double)> codings{
      [](double sigmas) { return sigmas > 0 ? 1.0 : 0.0; },
      [](double sigmas) { return std::clamp(std::floor(sigmas + 2), 0.0, 3.0); },
      [](double sigmas) { return std::round(128 + 5.3 * sigmas); },
      [](double sigmas) { return std::round(12 * sigmas); },
      [](double sigmas) { return 1e-22 * sigmas; },
      [](double sigmas) { return 1e25 * (sigmas + 10); }};
  for (size_t i = 0; i < codings.size(); ++i) {
    SpectraScene scene(green_bank_shape(kChannels / 2));
    scene.stages.emplace_back(
        [&](int64_t, int64_t, double power) { return codings[i](10.1 * (power - 1)); });
    SCOPED_TRACE(i);
    const OneUnit made(scene);
    made.expect_plain_noise();
    EXPECT_GT(made.search.powers().degrees_of_freedom(), 150);
    EXPECT_NEAR(std::reduce(made.sigmas.begin(), made.sigmas.end(), 0.0) / std::ssize(made.sigmas),
                0, 0.002);
  }
}

TEST(FilterbankNoise, FewBitsKeepTheStrengthOfAWeakTone) {
  constexpr double kLiftSigmas = 0.3;
  for (const int bits : {1, 2}) {
    SpectraScene scene(green_bank_shape(kChannels));
    scene.stages.emplace_back([=](int64_t spectrum, int64_t channel, double power) {
      const double sigmas = 10.1 * (power - 1) + ((channel + spectrum) % 16 == 0 ? kLiftSigmas : 0);
      return bits == 1 ? std::clamp(std::ceil(sigmas), 0.0, 1.0)
                       : std::clamp(std::floor(sigmas + 2), 0.0, 3.0);
    });
    const OneUnit made(scene, scene.shape, rounding_of(bits == 1 ? "ru1" : "ru2", 1));
    double sum = 0;
    for (size_t i = 0; i < made.sigmas.size(); ++i)
      sum += (i + i / kChannels) % 16 == 0 ? made.sigmas[i] : -made.sigmas[i] / 15;
    const double share_of_level =
        sum / kChannels * std::sqrt(2 / made.search.powers().degrees_of_freedom());
    EXPECT_NEAR(share_of_level * 10.1 / kLiftSigmas, 1, 0.1) << bits;
  }
}

TEST(FilterbankNoise, CorrelatedBinsAreTold) {
  struct Smoothed : SpectraScene {
    using SpectraScene::SpectraScene;
    void read(SampleRange spectra, SampleRange channels, std::span<float> powers) const override {
      SpectraScene::read(spectra, channels, powers);
      std::adjacent_difference(powers.begin(), powers.end(), powers.begin(), std::plus());
      powers[0] *= 2;
    }
  };
  const OneUnit made(Smoothed(green_bank_shape(kChannels)));
  EXPECT_THAT(made.search.powers().bin_correlations(), ElementsAre(DoubleNear(0.5, 0.02)));
  EXPECT_NEAR(made.scatter_and_highest(64).first, std::sqrt(2), 0.12);
  EXPECT_THAT(made.cleaning.signals(), IsEmpty());
}

TEST(FilterbankNoise, UnequalPolarisationsHaveHeavierTails) {
  SpectraScene weaker(green_bank_shape(kChannels / 2));
  weaker.shape.spectrum_s = 2 / weaker.shape.channel_hz;
  weaker.degrees_of_freedom = 4;
  std::vector<float> powers(kChannels / 2 * weaker.shape.spectra);
  weaker.read({0, weaker.shape.spectra}, {0, kChannels / 2}, powers);
  SpectraScene both = weaker;
  both.seed = 2;
  both.stages.emplace_back([&](int64_t spectrum, int64_t channel, double power) {
    return 2 * power + powers[spectrum * kChannels / 2 + channel];
  });
  // Their scatter alone would give 7.2.
  EXPECT_NEAR(OneUnit(both).search.powers().degrees_of_freedom(), 4 * 125.0 / 81, 0.2);
}

TEST(FilterbankNoise, WhatIsMissingComesOffTheCoverage) {
  SpectraScene scene = rippled_scene();
  scene.stages.emplace_back([](int64_t spectrum, int64_t channel, double power) -> double {
    if (spectrum == 5 || channel == 777) return 0;
    if (channel >= 3000 && channel < 5048) return spectrum % 2 == 0 ? NAN : INFINITY;
    return channel >= 10240 && channel < 12288 ? 1 : power;
  });
  const OneUnit made(scene);
  EXPECT_NEAR(made.cleaning.blinded_share(), 1 - 15.0 / 16 * (kChannels - 4097) / kChannels, 1e-9);
  EXPECT_LT(made.scatter_and_highest(1).second, 5.5);
  EXPECT_LT(made.scatter_and_highest(32).second, 4.5);
  EXPECT_EQ(made.sigmas[3500], 0);
  EXPECT_EQ(made.cleaning.signals_size(), 2);
  const double lost_hz = scene.shape.lowest_hz + 4000 * scene.shape.channel_hz;
  EXPECT_TRUE(std::ranges::any_of(made.cleaning.blinded(), [&](const v1::BlindRange& range) {
    return range.low_hz() < lost_hz && range.high_hz() > lost_hz &&
           range.high_hz() - range.low_hz() < 6000;
  }));
}

TEST(FilterbankNoise, AnyShapeGivesAUnit) {
  for (const int64_t channels : {kLeastChannels, 17, 100, 700}) {
    for (const int64_t spectra : {1, 2, 3, 40}) {
      SpectraScene scene(green_bank_shape(channels, spectra));
      scene.tones.push_back({static_cast<double>(channels) / 2, 0.1, 1e4});
      const OneUnit made(scene);
      EXPECT_EQ(std::ssize(made.sigmas), channels * spectra);
    }
  }
}

TEST(FilterbankNoise, PicturesKeepWhatWasTakenOut) {
  const OneUnit made(rippled_scene());
  const size_t spike = kChannels / 4 - 1;
  EXPECT_EQ(made.sigmas[spike], 0);
  EXPECT_NEAR(decode_recorded_powers(made.unit.samples().data(), made.recorded)[spike], 5050, 400);
  EXPECT_LT(made.recorded.size(), 1000);
  EXPECT_THROW(decode_recorded_powers("short", made.recorded), InputError);
}

TEST(FilterbankLayout, UnitsCoverWhatIsAskedForAndKeepTheLimits) {
  struct Case {
    SpectraShape shape;
    double max_drift_hz_per_s;
    int64_t spectra_a_row;
  };
  for (const Case& one :
       {Case{green_bank_shape(1 << 26), 10, 1}, Case{green_bank_shape(1 << 26), 1e5, 1},
        Case{{1 << 20, 5003, 1e9, 1, 1, false, {}}, 10, 1},
        Case{{1 << 16, 100'003, 1e9, 10, 0.1, false, {}}, 5, 10},
        Case{{512, 1 << 20, 1e9, 4e5, 3e-4, false, {}}, 10, 1 << 16}}) {
    const SpectraLayout layout = layout_of(one.shape, one.max_drift_hz_per_s);
    int64_t powers = 0;
    for (int64_t unit = 0; unit < layout.units(); ++unit) {
      const UnitCut cut = layout.cut(unit);
      powers += cut.own.count * cut.spectra.count;
      ASSERT_EQ(cut.spectra_a_row, one.spectra_a_row);
      ASSERT_LE(cut.rows * cut.held.count, kMostSampleBytes);
      ASSERT_LE(cut.rows, kMostPowerRows);
      if (cut.held.first > 0 && one.max_drift_hz_per_s < 1e3) {
        ASSERT_GT(cut.own.first - cut.held.first, layout.most_smear() * (cut.rows + 1) / 2);
      }
    }
    EXPECT_EQ(powers, one.shape.channels * one.shape.spectra);
  }
  const UnitCut cut =
      layout_of({4096, 100, 1000, 2, 3, false, {}}, 1, {2000.5, 3000}, 30, 91).cut(0);
  EXPECT_EQ(cut.own, (SampleRange{500, 501}));
  EXPECT_EQ(cut.spectra, (SampleRange{10, 21}));
}

}  // namespace
}  // namespace chirpgrid::tones::filterbank
