// Other people's recordings, with the answers that came with them.

#include <numbers>

#include "tests/support/test_data.h"
#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

class RealRecording : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_data_folder()) GTEST_SKIP() << "there is no folder of test data";
  }
  static std::filesystem::path file(const std::string& name) {
    return *test_data_folder() / "radio" / name;
  }
  static WholeRecording beacon() {
    return WholeRecording(file("V16-beacon-NB-IoT-uplink.sigmf-meta"));
  }
};

// Of the eleven frequencies about `near_hz`, the one with the most power.
double peak_near(const WholeRecording& recording, double near_hz, double step_hz) {
  std::pair<double, double> best;
  for (int step = -5; step <= 5; ++step) {
    const double frequency_hz = near_hz + step * step_hz;
    const auto turn =
        std::polar(1.0, -2 * std::numbers::pi * frequency_hz / recording.sample_rate_hz);
    std::complex<double> sum;
    for (const Sample sample : recording.values())
      sum = sum * std::conj(turn) + std::complex<double>(sample);
    best = std::max(best, {std::norm(sum), frequency_hz});
  }
  return best.second;
}

TEST_F(RealRecording, SatelliteInSigmf) {
  WholeRecording satellite(file("by701_squared.sigmf-meta"), 1);
  EXPECT_EQ(satellite.sample_type, "cf32_le");
  EXPECT_EQ(satellite.sample_rate_hz, 9765.625);
  EXPECT_EQ(satellite.samples, 124197);
  EXPECT_FALSE(satellite.center_frequency_hz || satellite.start);
  EXPECT_THAT(satellite.warnings, ElementsAre(HasSubstr("--center-frequency")));

  const Samples all = satellite.values();
  for (const auto& [time_s, frequency_hz] :
       {std::pair{2.517, -937.6}, {6.711, -1427.5}, {11.744, -2033.7}}) {
    const auto middle = all.begin() + std::lround(time_s * satellite.sample_rate_hz);
    satellite.whole[0].values.assign(middle - 512, middle + 512);
    EXPECT_EQ(peak_near(satellite, frequency_hz, 8), frequency_hz);
  }
}

TEST_F(RealRecording, KiwiSdrWav) {
  const WholeRecording dcf77(file("20200813T065220Z_77500_pa0rdt_iq.wav"));
  EXPECT_EQ(dcf77.sample_rate_hz, 12001);
  EXPECT_EQ(dcf77.streams.size(), 1);
  EXPECT_EQ(dcf77.samples, 356352);
  EXPECT_EQ(dcf77.values()[0], Sample(5391, -14211));
  EXPECT_EQ(dcf77.center_frequency_hz, 77500);
  EXPECT_EQ(dcf77.start_text(), "2020-08-13T06:52:20Z");
  EXPECT_THAT(dcf77.inferred, Contains(HasSubstr("12001.09 Hz")));
  EXPECT_THAT(dcf77.warnings, IsEmpty());
  EXPECT_EQ(peak_near(dcf77, 0, 0.02), 0);
}

TEST_F(RealRecording, SdrSharpWav) {
  const WholeRecording morse(file("SDRSharp_20130919_004154Z_14053kHz_IQ.wav"));
  EXPECT_EQ(morse.sample_rate_hz, 48000);
  EXPECT_EQ(morse.samples, 600000);
  EXPECT_EQ(morse.values()[0], Sample(44, 15));
  EXPECT_EQ(morse.center_frequency_hz, 14053000);
  EXPECT_EQ(morse.start_text(), "2013-09-19T00:41:54Z");
  EXPECT_EQ(peak_near(morse, 5600.88, 0.08), 5600.88);
}

TEST_F(RealRecording, BeaconInSigmf) {
  const WholeRecording whole = beacon();
  EXPECT_EQ(whole.sample_type, "ci16_le");
  EXPECT_EQ(whole.sample_rate_hz, 640000);
  EXPECT_EQ(whole.center_frequency_hz, 832344126);
  EXPECT_EQ(whole.start_text(), "2025-11-15T17:34:32.232Z");
  EXPECT_EQ(whole.samples, 512000);
  EXPECT_EQ(whole.values()[0], Sample(-5, -1));
  EXPECT_EQ(whole.values()[1], Sample(-2, 1));
  EXPECT_THAT(whole.warnings, IsEmpty());
}

TEST_F(RealRecording, S8RepackedBeaconsHoldTheSameSamples) {
  const Samples all = beacon().values();
  for (const auto& [name, count] : {std::pair{"V16.sigmf", 512000},
                                    {"V16_rf64_832344126Hz.wav", 65536},
                                    {"V16_ncd.sigmf-meta", 1000}}) {
    const WholeRecording repacked(file(name));
    EXPECT_EQ(repacked.streams.size(), 1) << name;
    EXPECT_EQ(repacked.sample_rate_hz, 640000) << name;
    EXPECT_TRUE(repacked.values() == Samples(all.begin(), all.begin() + count)) << name;
  }
  EXPECT_EQ(WholeRecording(file("V16_rf64_832344126Hz.wav")).center_frequency_hz, 832344126);
}

TEST_F(RealRecording, TwoRealChannelsAreNotIq) {
  const WholeRecording logo(file("sigmf_logo.sigmf-meta"));
  EXPECT_EQ(logo.sample_type, "ri16_le");
  EXPECT_EQ(logo.sample_rate_hz, 48000);
  EXPECT_EQ(logo.samples, 288000);
  ASSERT_EQ(logo.streams.size(), 2);
  EXPECT_TRUE(logo.streams[1].real_valued);
  EXPECT_FALSE(logo.whole[0].values == logo.whole[1].values);
}

TEST_F(RealRecording, AreciboGuppiWithOverlap) {
  const WholeRecording puppi(file("sample_puppi.raw"), 128);
  EXPECT_EQ(puppi.sample_type, "ci8");
  EXPECT_EQ(puppi.channels, 4);
  EXPECT_EQ(puppi.polarisations, 2);
  EXPECT_EQ(puppi.streams.size(), 8);
  EXPECT_EQ(puppi.sample_rate_hz, 250);
  EXPECT_EQ(puppi.start_text(), "2018-01-14T14:11:33Z");
  EXPECT_EQ(puppi.samples, 3904);
  EXPECT_EQ(puppi.values()[0], Sample(-7, 12));
  EXPECT_EQ(puppi.values()[1], Sample(5, -3));
  EXPECT_EQ(puppi.source_name, "J1810+1744");
  EXPECT_NEAR(puppi.right_ascension_hours.value(), 272.655 / 15, 1e-4);
  EXPECT_NEAR(puppi.declination_degrees.value(), 17.7437, 1e-4);
  EXPECT_THAT(puppi.warnings, IsEmpty());
}

TEST_F(RealRecording, GreenBankHeaders) {
  const WholeRecording blc(file("sample_blc.raw"));
  EXPECT_EQ(blc.channels, 64);
  EXPECT_EQ(blc.sample_rate_hz, 2929687.5);
  EXPECT_EQ(blc.start_text(), "2024-11-17T02:05:19.784399Z");
  EXPECT_THAT(blc.warnings,
              ElementsAre(HasSubstr("cut short: its last block lacks 134217728 bytes")));

  const WholeRecording vegas(file("sample_vegas.raw"));
  EXPECT_EQ(vegas.channels, 32);
  EXPECT_EQ(vegas.streams.front().center_frequency_hz, 1600e6);
  EXPECT_EQ(vegas.streams.back().center_frequency_hz, 1600e6 - 31 * 3.125e6);
  EXPECT_THAT(vegas.warnings, ElementsAre(HasSubstr("cut short")));
}

TEST_F(RealRecording, Rtl433Bytes) {
  const WholeRecording sensor(file("g001_433.92M_250k.cu8"), 128);
  EXPECT_EQ(sensor.sample_rate_hz, 250000);
  EXPECT_EQ(sensor.center_frequency_hz, 433.92e6);
  EXPECT_EQ(sensor.samples, 131072);
  EXPECT_LT(std::abs(sensor.values()[0] - Sample(128 - 127.387F, 130 - 127.387F)), 0.002);
}

TEST_F(RealRecording, VoyagerNeedsItsRate) {
  expect_refused(file("voyager1_sideband.c64"), "--sample-rate");
  const WholeRecording voyager(file("voyager1_sideband.c64"), 1, with_rate(1674.107143));
  EXPECT_EQ(voyager.samples, 37786);
  EXPECT_EQ(peak_near(voyager, -160.35, 0.05), -160.35);
}

}  // namespace
}  // namespace chirpgrid
