#include <cmath>
#include <numbers>
#include <set>

#include "tests/tones/made_up_units.h"
#include "workunits/dsp/fft.h"
#include "workunits/tones/voltages/row_transform.h"

namespace chirpgrid::tones {
namespace {

TEST(NoiseSum, FollowsTheTailsThatHaveAFormula) {
  EXPECT_NEAR(NoiseSum({1, 1, 1}).power_of(30), 30, 1e-9);
  // Three exponentials exceed x with the chance exp(-x) (1 + x + x^2 / 2).
  EXPECT_NEAR(NoiseSum({3, std::sqrt(3), 3}).power_of(40), 40 - std::log(841), 1e-9);
  EXPECT_NEAR(NoiseSum({0, 1, 1e10}).power_of(7), -std::log(std::erfc(7 / std::numbers::sqrt2) / 2),
              0.01);
  for (const double shape : {0.25, 1.0, 44.0, 1e7}) {
    for (const double power : {10.0, 30.0, 1e5}) {
      const NoiseSum noise{0, 1, shape};
      EXPECT_NEAR(noise.power_of(noise.sum_for(power)), power, 1e-5 * power) << shape;
    }
  }
}

TEST(TonePlan, LeavesNoGapInDriftAndKeepsEveryPathWithinItsPlane) {
  for (const v1::Unit& unit : {voltage_noise(3, 900, 1, 150), voltage_noise(23, 900, 2, 37.3),
                               power_noise(16, 3000, 204, 60), power_noise(300, 5000, 4, 9),
                               power_noise(2, 500, 204, 200), power_noise(16, 100, 204, 0)}) {
    const Plan plan(unit);
    std::set<double> slopes;
    for (const Fan& fan : plan.fans()) {
      const Trial& trial = plan.trials()[fan.trial];
      for (int32_t drift = 0; drift < fan.drifts; ++drift) {
        slopes.insert(fan.sweep(drift) * trial.point_bins / plan.rows());
        for (const int32_t row : {0, 1, plan.rows() - 1}) {
          ASSERT_THAT(trial.shear.place(fan.sweep(drift), row),
                      testing::AllOf(testing::Ge(0), testing::Le(2 * trial.shear.wander)));
        }
      }
    }
    const auto step_at = [&](double slope) {
      return (plan.of_voltages() ? 1.001 : std::max(1.6, 0.8 * std::abs(slope))) / plan.rows();
    };
    const double most = plan.max_drift_hz_per_s();
    EXPECT_TRUE(slopes.contains(0));
    EXPECT_NEAR(*slopes.begin(), -most, step_at(most) / 2);
    EXPECT_NEAR(*slopes.rbegin(), most, step_at(most) / 2);
    for (auto slope = slopes.begin(); std::next(slope) != slopes.end(); ++slope)
      ASSERT_LE(*std::next(slope) - *slope, step_at(*slope)) << *slope;
  }
}

TEST(TonePlan, RefusesSettingsPastItsLimitsAndNamesThem) {
  const v1::Unit unit = voltage_noise(4, 100, 1, 1);
  const auto refuses = [&](const char* cause, const std::function<void(v1::ToneSearch&)>& change) {
    EXPECT_THAT([&] { ToneUnit{changed(unit, change)}; },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(cause)));
  };
  refuses("number of rows", [](v1::ToneSearch& search) { search.set_rows(65); });
  refuses("threshold", [](v1::ToneSearch& search) { search.set_threshold(NAN); });
  refuses("version", [](v1::ToneSearch& search) { search.set_version(2); });
  refuses("degrees of freedom", [](v1::ToneSearch& search) { search.clear_voltages(); });
  refuses("not the spectra", [](v1::ToneSearch& search) { search.set_bins(99); });
  refuses("size in bytes", [](v1::ToneSearch& search) {
    search.set_rows(64);
    search.set_bins(kMostVoltageBins);
  });
}

// The tone is made in time, so this shares no sign or phase with the search.
TEST(ToneSearch, FindsAChirpWhereItIsAndAsStrongAsItIs) {
  constexpr int kRows = 6;
  constexpr int kBins = 2048;
  constexpr double kPower = 60;
  for (const double drift : {-97.3, 0.0, 41.2}) {
    v1::Unit unit = voltage_noise(kRows, kBins, 1, 100);
    std::string& bytes = *unit.mutable_samples()->mutable_data();
    for (int row = 0; row < kRows; ++row) {
      std::vector<std::complex<double>> series(kBins);
      std::vector<std::complex<double>> bins(kBins);
      for (int i = 0; i < kBins; ++i) {
        const double time_s = row + 1.0 * i / kBins - kRows / 2.0;
        series[i] = std::polar(std::sqrt(kPower * kVoltageNoise) / kBins,
                               2 * std::numbers::pi * (900.3 + drift / 2 * time_s) * time_s);
      }
      fourier_transform(series, ExponentSign::kNegative, bins);
      for (int part = 0; part < 2 * kBins; ++part) {
        char& byte = bytes[2 * row * kBins + part];
        const double added = part % 2 == 0 ? bins[part / 2].real() : bins[part / 2].imag();
        byte = static_cast<char>(std::lround(static_cast<int8_t>(byte) + added));
      }
    }
    const ToneUnit loaded(unit);
    const auto result = loaded.parse_checkpoint(
        loaded.recheck(searched_on_cpu(loaded).SerializeAsString()).records);
    ASSERT_EQ(result.tones_size(), 1) << drift;
    const v1::Detection& tone = result.tones(0).detection();
    EXPECT_NEAR(tone.detection_frequency_hz() - unit.band().base_frequency_hz(), 900.3, 0.4);
    EXPECT_NEAR(tone.chirp_rate_hz_per_s(), drift, 0.2);
    EXPECT_EQ(tone.time_s(), 3);
    EXPECT_NEAR(result.tones(0).cn0_hz(), kPower, 0.2 * kPower);
  }
}

TEST(ToneSearch, NoiseThatBothPolarisationsShareCountsOnce) {
  constexpr size_t kBytes = 2 * 9000;
  v1::Unit unit = voltage_noise(20, kBytes / 2, 2, 2);
  const std::span<char> bytes(*unit.mutable_samples()->mutable_data());
  for (size_t row = 0; row < bytes.size(); row += 2 * kBytes) {
    for (size_t i = row; i < row + kBytes; ++i) {
      bytes[i + kBytes] = static_cast<char>(std::lround(
          0.8 * static_cast<int8_t>(bytes[i]) + 0.6 * static_cast<int8_t>(bytes[i + kBytes])));
    }
  }
  EXPECT_GT(searched_on_cpu(ToneUnit(unit)).paths_size(), 0);
  for (size_t row = 0; row < bytes.size(); row += 2 * kBytes)
    decorrelate(bytes.subspan(row, kBytes), bytes.subspan(row + kBytes, kBytes));
  EXPECT_EQ(searched_on_cpu(ToneUnit(unit)).paths_size(), 0);
}

TEST(ToneSearch, NoiseGivesThePredictedFalseAlarms) {
  constexpr double kExpected = 40;
  for (const v1::Unit& noise : {voltage_noise(8, 40000, 1, 20), voltage_noise(22, 9000, 2, 10),
                                power_noise(16, 200000, 204, 26), power_noise(100, 20000, 8, 4)}) {
    const ToneUnit unit(
        with_threshold(noise, std::log(Plan(noise).independent_paths() / kExpected)));
    const auto result = parse_message<v1::ToneResult>(
        unit.recheck(searched_on_cpu(unit).SerializeAsString()).records);
    EXPECT_THAT(result.tones_size(),
                testing::AllOf(testing::Gt(kExpected / 2), testing::Lt(2 * kExpected)))
        << unit.plan().search().DebugString();
  }
}

}  // namespace
}  // namespace chirpgrid::tones
