// A spectrum summed along its path shows a tone that no row does.

#include <gmock/gmock.h>

#include <numbers>
#include <random>

#include "tests/injection/filterbank/scene.h"
#include "workunits/dsp/fft.h"
#include "workunits/tones/filterbank/make_unit.h"
#include "workunits/tones/plan/paths.h"
#include "workunits/tones/result_reader.h"

namespace chirpgrid::tones {
namespace {

// The tone lasts for the whole unit, and has that frequency at its middle.
SignalPictures draw_path(const v1::Unit& unit, double duration_s, double frequency_hz,
                         double drift_hz_per_s) {
  v1::ToneResult result;
  result.add_tones()->mutable_detection();
  SignalToDraw source{.signal = {.time_s = duration_s / 2,
                                 .frequency_hz = frequency_hz,
                                 .drift_hz_per_s = drift_hz_per_s,
                                 .last_s = duration_s,
                                 .cn0_hz = 1},
                      .unit = {{.duration_s = duration_s}, unit, result.SerializeAsString()}};
  return ToneResultReader().draw(source);
}

void expect_tone_shown(const SignalPictures& pictures, double duration_s, double within_hz,
                       double power) {
  EXPECT_THAT(pictures.png, testing::StartsWith("\x89PNG"));
  EXPECT_NEAR(pictures.plots.waterfall().bottom_s(), duration_s, 1e-6);
  const v1::SignalPlots::Curve& after = pictures.plots.spectra().after();
  const auto peak = std::ranges::max_element(after.y());
  EXPECT_NEAR(after.x(static_cast<int>(peak - after.y().begin())), 0, within_hz);
  EXPECT_NEAR((*peak - 1) / power, 1, 0.3);
}

TEST(TonePictures, ShowASmearedToneOfAFilterbank) {
  SpectraScene scene(green_bank_shape(2048));
  scene.tones = {{1000, -2, scene.cn0_hz_for(40)}};
  const double rate_hz = 2048 * scene.shape.channel_hz;
  const Stream stream{.sample_rate_hz = rate_hz,
                      .samples = std::llround(rate_hz * scene.duration_s())};
  const filterbank::SpectraLayout layout(scene.shape, stream, {}, {});
  filterbank::Window window;
  const SplitUnit made = make_unit(scene, layout, layout.cut(0), window).value();
  const double smear_hz = 2 * scene.shape.spectrum_s;
  expect_tone_shown(draw_path(made.unit, scene.duration_s(),
                              scene.frequency_at(scene.tones[0], scene.duration_s() / 2), -2),
                    scene.duration_s(), smear_hz / 4, scene.tones[0].cn0_hz / smear_hz);
}

TEST(TonePictures, TakeTheDriftOutOfVoltages) {
  constexpr int kBins = 2048;
  constexpr int kRows = 16;
  constexpr double kPower = 5;
  constexpr double kStartHz = 300.4;
  constexpr double kDriftHzPerS = 40.3;
  v1::ToneSearch search;
  search.set_rows(kRows);
  search.set_bins(kBins);
  search.set_bin_hz(1);
  search.set_row_length_s(1);
  search.mutable_voltages()->set_polarisations(1);
  v1::Unit unit = make_blank_unit(search, 0, {}, kBins);
  std::mt19937 random(1);
  std::normal_distribution<> noise(0, std::sqrt(0.5));
  std::vector<std::complex<double>> samples(kBins);
  std::vector<std::complex<double>> bins(kBins);
  for (int row = 0; row < kRows; ++row) {
    for (int i = 0; i < kBins; ++i) {
      const double time_s = row + 1.0 * i / kBins;
      const double turns = time_s * (kStartHz + time_s * kDriftHzPerS / 2);
      samples[i] = std::polar(std::sqrt(kPower / kBins), 2 * std::numbers::pi * turns) +
                   std::complex<double>{noise(random), noise(random)};
    }
    fourier_transform(samples, ExponentSign::kNegative, bins);
    for (const std::complex<double> bin : bins) {
      for (const double part : {bin.real(), bin.imag()}) {
        unit.mutable_samples()->mutable_data()->push_back(
            static_cast<char>(std::lround(part * std::sqrt(kVoltageNoise / kBins))));
      }
    }
  }
  const SignalPictures pictures =
      draw_path(unit, kRows, kStartHz + kDriftHzPerS * kRows / 2, kDriftHzPerS);
  expect_tone_shown(pictures, kRows, 0.1, kPower);
  EXPECT_LT(std::ranges::max(pictures.plots.spectra().before().y()), kPower / 2);
}

}  // namespace
}  // namespace chirpgrid::tones
