// The transforms of every length, value by value, against float64 and the bounds of margins.h.

#include "workunits/seti/screen/spectra.h"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <random>

#include "gpu/seti/margins.h"
#include "workunits/seti/exact/peaks.h"
#include "workunits/seti/synth/made_up_unit.h"

namespace chirpgrid::cpu {
namespace {

// Only this length, at rates that turn the last sample some hundred thousand times.
void search_one_length(PreparedUnit& unit, uint32_t fft_length) {
  v1::NarrowbandSearch& search = *unit.settings.mutable_narrowband();
  search.set_fft_lengths(fft_length);
  search.set_autocorrelation_fft_length(fft_length);
  search.mutable_pulses()->set_max_fft_length(0);
  search.set_angle_range_degrees(0);
  const double spectrum_s = fft_length / unit.plan.band.sample_rate_hz;
  search.set_chirp_resolution_bins(61.7 * spectrum_s * spectrum_s);
  search.clear_chirp_ranges();
  v1::ChirpRange& range = *search.add_chirp_ranges();
  range.set_limit_hz_per_s(100);
  range.set_fft_lengths(fft_length);
  unit.plan = make_plan(unit.settings);
}

// The largest error of an amplitude, with both sides in units of their root mean square.
double largest_amplitude_error(const std::vector<float>& powers, const std::vector<double>& exact) {
  const double exact_mean = std::reduce(exact.begin(), exact.end()) / std::size(exact);
  double largest = 0;
  for (size_t bin = 0; bin < exact.size(); ++bin) {
    const double error =
        std::abs(std::sqrt(double{powers[bin]}) - std::sqrt(exact[bin] / exact_mean));
    if (std::isnan(error)) return error;
    largest = std::max(largest, error);
  }
  return largest;
}

double largest_lag_error(const float* lags, const SpectrumPeaks& exact, uint32_t fft_length) {
  double squares = 0;
  for (uint32_t lag = 0; lag < fft_length / 2; ++lag) squares += std::pow(lags[lag], 2);
  const double unit = std::sqrt(squares / fft_length);
  double largest = 0;
  for (uint32_t lag = 1; lag < fft_length / 2; ++lag) {
    const double error = std::abs(std::abs(lags[lag]) / unit - std::sqrt(exact.power(lag)));
    if (!(error <= largest)) largest = error;
  }
  return largest;
}

// Checks the last spectrum of the last pair, and returns its largest error of an amplitude.
double check_last_spectrum(const PreparedUnit& unit) {
  const uint32_t pair = unit.plan.pair_count() - 1;
  const uint32_t fft_length = unit.plan.length_of(pair).fft_length;
  const uint32_t spectrum = unit.plan.length_of(pair).spectra - 1;
  EXPECT_LT(unit.plan.chirp_rate_hz_per_s(pair), -60);

  const ScreenSamples samples(unit.samples);
  const LengthScreen length(samples, fft_length);
  PairSpectra spectra;
  spectra.start(length, unit.plan.chirp_turns_per_sample_squared(pair));
  std::vector<Row> rows(size_t{kLineLength} * length.block_panels());
  const PowerRows powers{rows.data(), kLineLength, 1};
  std::vector<ScreenedSpike> spikes;
  spectra.screen_block(length.blocks() - 1, powers, 0, spikes);

  // Bin 0 is no spike, so it is read from its row.
  const uint32_t in_block = spectrum % std::max(kPanelLength / fft_length, 1U);
  const uint32_t first_sample = in_block * fft_length;
  const double mean = energy_of(unit.samples, size_t{spectrum} * fft_length, fft_length);
  std::vector<float> normalised(fft_length, NAN);
  normalised[0] =
      static_cast<float>(rows[first_sample % kLineLength][first_sample / kLineLength] / mean);
  for (const ScreenedSpike& spike : spikes) {
    if (spike.spectrum == spectrum) normalised.at(spike.bin) = spike.power;
  }

  PairPowers exact(unit, pair);
  EXPECT_LT(largest_lag_error(spectra.autocorrelation(powers, in_block),
                              {exact, v1::Detection::AUTOCORRELATION, spectrum}, fft_length),
            4 * kTermError * std::sqrt(fft_length));
  return largest_amplitude_error(normalised, exact.spectrum(spectrum));
}

// The parameter is the instruction set that the kernels use.
class Spectra : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(Spectra, OfNoiseAreAccurateAtEveryLength) {
  PreparedUnit unit = prepare_unit(make_up_unit({.sample_count = 1 << 20}));
  for (uint32_t fft_length = 8; fft_length <= unit.samples.size(); fft_length *= 2) {
    SCOPED_TRACE(fft_length);
    search_one_length(unit, fft_length);
    // In noise the terms' errors do not line up, so the bound does not grow with the length.
    EXPECT_LT(check_last_spectrum(unit), 2 * kTermError);
  }
}

TEST_P(Spectra, OfACarrierStayWithinTheBound) {
  PreparedUnit unit = prepare_unit(make_up_unit({.sample_count = 1 << 17}));
  for (uint32_t fft_length = 8; fft_length <= unit.samples.size(); fft_length *= 4) {
    SCOPED_TRACE(fft_length);
    search_one_length(unit, fft_length);
    // It drifts at the pair's own rate, so that all its terms add up in one bin.
    const double rate = unit.plan.chirp_turns_per_sample_squared(unit.plan.pair_count() - 1);
    double n = 0;
    for (std::complex<double>& sample : unit.samples.values()) {
      sample = std::polar(0.01, -2 * M_PI * (rate * n * n + 0.375 * n));
      ++n;
    }
    EXPECT_LT(check_last_spectrum(unit), kTermError * std::sqrt(fft_length) / 4);
  }
}

// A recording's unit keeps its samples as bytes, which each kernel reads in a way of its own.
TEST_P(Spectra, OfLevelsAreThoseOfTheirValues) {
  v1::Unit settings = make_up_unit({.sample_count = 1 << 14});
  settings.mutable_samples()->set_encoding(v1::Samples::COMPLEX_INT8);
  settings.mutable_samples()->mutable_data()->resize(2 << 14);
  std::minstd_rand random(1);
  for (char& level : *settings.mutable_samples()->mutable_data())
    level = static_cast<char>(random());
  settings.mutable_narrowband()->set_smoothing_block_length(1 << 14);
  settings.mutable_narrowband()->set_smoothing_window_length(1 << 14);
  PreparedUnit unit = prepare_unit(settings);
  ASSERT_NE(unit.samples.view().levels, nullptr);
  PreparedUnit twin = unit;
  twin.samples = decode_samples(settings.samples());
  smooth_baseline(settings.narrowband(), twin.samples.values());

  for (uint32_t fft_length = 8; fft_length <= unit.samples.size(); fft_length *= 2) {
    SCOPED_TRACE(fft_length);
    search_one_length(unit, fft_length);
    search_one_length(twin, fft_length);
    EXPECT_LT(check_last_spectrum(unit), 2 * kTermError);
    const uint32_t pair = unit.plan.pair_count() - 1;
    const std::vector<double> series = PairPowers(unit, pair).series(5);
    PairPowers exact(twin, pair);
    exact.compute_all();
    EXPECT_THAT(series, testing::Pointwise(testing::DoubleNear(1e-9 * exact.spectrum_mean(0)),
                                           exact.series(5)));
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, Spectra, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& test) { return hwy::TargetName(test.param); });

}  // namespace
}  // namespace chirpgrid::cpu
