// The off-target scans' test keeps to its budget in noise, and spends it on faint interference.

#include "workunits/signals/events/veto.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace chirpgrid::events {
namespace {

// Its bins are of 1 Hz, and its track is steady.
class Veto : public testing::TestWithParam<bool> {
 protected:
  static constexpr int kRows = 9;
  static constexpr int kReachBins = 20;

  // In voltages, the tone has the mean power that is as unlikely as so many standard deviations.
  ScanEvidence scan_with(double sigmas, int offset_bins = 0) {
    const bool of_voltages = GetParam();
    const double power_in_voltages = std::pow(1 + (sigmas - 1.0 / 9) / 9, 3) - 1;
    const double tone = of_voltages ? std::sqrt(2 * std::max(power_in_voltages, 0.0)) : sigmas / 3;
    Strip strip;
    for (int i = 0; i < kRows; ++i) {
      UnitRow& row = strip.emplace_back(UnitRow{.start_s = 1.0 * i,
                                                .length_s = 1,
                                                .low_hz = -kReachBins,
                                                .bin_hz = 1,
                                                .degrees_of_freedom = of_voltages ? 0 : 1e4});
      row.values.resize(static_cast<size_t>(row.values_a_bin()) * (2 * kReachBins + 1));
      for (float& value : row.values) value = noise_(random_);
      row.values.at(static_cast<size_t>(row.values_a_bin()) * (kReachBins + offset_bins)) +=
          static_cast<float>(tone);
    }
    const Prediction track{
        {.time_s = kRows / 2.0, .frequency_error_hz = 0.3, .drift_error_hz_per_s = 0.02}};
    return {weigh_surroundings(strip, track, {}).hypotheses};
  }

  template <class Make>
  double share_vetoed(int trials, const Make& make) {
    int vetoed = 0;
    for (int i = 0; i < trials; ++i) vetoed += odds_of_interference(make()) >= kVetoOdds ? 1 : 0;
    printf("%d of %d\n", vetoed, trials);  // DUMP
    return 1.0 * vetoed / trials;
  }

 private:
  std::mt19937_64 random_{1};
  std::normal_distribution<float> noise_;
};

// A rate of 1% gives up to 10 in 500 by chance.
TEST_P(Veto, NoiseKeepsToTheBudget) {
  EXPECT_LE(share_vetoed(500,
                         [&] {
                           return std::vector{scan_with(0), scan_with(0), scan_with(0)};
                         }),
            0.02);
}

TEST_P(Veto, FaintInterferenceCountsOnTheTrackAndOffIt) {
  EXPECT_GE(share_vetoed(50,
                         [&] {
                           return std::vector{scan_with(3), scan_with(3), scan_with(3)};
                         }),
            0.9);
  EXPECT_GE(share_vetoed(50,
                         [&] {
                           return std::vector{scan_with(0), scan_with(5), scan_with(0)};
                         }),
            0.9);
  EXPECT_GE(share_vetoed(50,
                         [&] {
                           return std::vector{scan_with(4, 6), scan_with(4, -9), scan_with(4, 7)};
                         }),
            0.9);
}

TEST_P(Veto, OneStrayIsEnoughOnlyIfThereIsNoOtherScan) {
  EXPECT_LE(share_vetoed(50,
                         [&] {
                           return std::vector{scan_with(0), scan_with(7, 15), scan_with(0)};
                         }),
            0.1);
  EXPECT_EQ(share_vetoed(10, [&] { return std::vector{scan_with(7, 15)}; }), 1);
}

TEST_P(Veto, ALongCadenceNeitherHidesInterferenceNorInventsIt) {
  std::vector<ScanEvidence> scans(300);
  for (ScanEvidence& scan : scans) scan = scan_with(0);
  EXPECT_LT(odds_of_interference(scans), kVetoOdds);
  scans[100] = scan_with(7);
  EXPECT_GE(odds_of_interference(scans), kVetoOdds);
  for (ScanEvidence& scan : scans) scan = scan_with(1);
  EXPECT_GE(odds_of_interference(scans), kVetoOdds);
}

INSTANTIATE_TEST_SUITE_P(Samples, Veto, testing::Bool(),
                         [](const auto& one) { return one.param ? "Voltages" : "Filterbanks"; });

}  // namespace
}  // namespace chirpgrid::events
