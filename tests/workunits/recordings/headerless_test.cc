#include <limits>

#include "tests/workunits/recordings/reading.h"
#include "workunits/recordings/quantities.h"

namespace chirpgrid {
namespace {

class Headerless : public testing::Test {
 protected:
  WholeRecording named(const std::string& name, const RecordingOptions& options = {}) {
    return WholeRecording(folder.write(name, counting_pairs(0, 16)), 1, options);
  }

  TempFolder folder;
};

TEST_F(Headerless, TheExtensionOrTheOptionGivesTheType) {
  for (const auto& [name, type] : std::map<std::string, std::string>{{"a.CU8", "cu8"},
                                                                     {"a.complex16u", "cu8"},
                                                                     {"a.cs8", "ci8"},
                                                                     {"é a.cs16", "ci16_le"},
                                                                     {"a.cfile", "cf32_le"},
                                                                     {"a.c64", "cf32_le"},
                                                                     {"a.cf64", "cf64_le"}}) {
    EXPECT_EQ(named(name, with_rate(1)).sample_type, type) << name;
  }
  RecordingOptions options = with_rate(1);
  expect_refused(folder.write("a.raw", "12345678"), "--format", options);
  options.format = "ci16_le";
  EXPECT_EQ(named("a.cu8", options).format, "cs16");
  EXPECT_THAT(WholeRecording(folder.write("b.wav", wav_file(wav_format_chunk(1, 2, 1, 8) +
                                                            riff_chunk("data", "12"))),
                             1, options)
                  .warnings,
              Contains(HasSubstr("not applied")));
}

TEST_F(Headerless, NamesGiveRateCentreAndStart) {
  const WholeRecording gqrx = named("gqrx_20240501_123015_1420405751_2400000_fc.raw");
  EXPECT_EQ(gqrx.format, "cf32");
  EXPECT_EQ(gqrx.sample_rate_hz, 2.4e6);
  EXPECT_EQ(gqrx.center_frequency_hz, 1420405751);
  EXPECT_EQ(gqrx.start_text(), "2024-05-01T12:30:15Z");
  EXPECT_EQ(gqrx.inferred.size(), 4);

  EXPECT_EQ(named("g002_868.3M_1024k (copy).cs8").center_frequency_hz, 868.3e6);
  const WholeRecording local = named("a_2024-05-01_12-30-15_6000000SPS_1700000000Hz.cs16");
  EXPECT_EQ(local.sample_rate_hz, 6e6);
  EXPECT_EQ(local.center_frequency_hz, 1.7e9);
  EXPECT_FALSE(local.start);
}

TEST_F(Headerless, F1ATimeInANameIsReadWithItsDecimalsIfItIsUtc) {
  for (const char* name :
       {"a_20250102T030405.25Z", "2025-01-02 03-04-05.250 UTC", "rec.2025-01-02T03_04_05_250",
        "2025-01-02_03-04-05-250_4000SPS_137900000Hz"}) {
    EXPECT_EQ(named(std::string(name) + ".cs8", with_rate(1)).start_text(),
              "2025-01-02T03:04:05.25Z")
        << name;
  }
  for (const char* name : {"a_20250102T030405.25", "a_20250102T030405UTC+2"})
    EXPECT_FALSE(named(std::string(name) + ".cs8", with_rate(1)).start) << name;
}

TEST_F(Headerless, F1ANumberInANameIsReadWhole) {
  for (const auto& [name, values] : std::map<std::string, std::pair<double, double>>{
           {"RTL-SDR-20250102_030405-433_92MHz-2_4MSps-2_4MHz", {433.92e6, 2.4e6}},
           {"HackRF-20250102_030405-1_42GHz-2MSps", {1.42e9, 2e6}},
           {"USRP-433,920MHz-2,048MSps-250KHz", {433.92e6, 2.048e6}},
           {"a_433,92MHz_2,048Msps", {433.92e6, 2.048e6}},
           {"a_433p92MHz_2.4e6sps", {433.92e6, 2.4e6}},
           {"a_1.420.405.751Hz_2,400,000sps", {1420405751, 2.4e6}},
           {"g123_915M_1024k", {915e6, 1024e3}},
           {"g001_433,92M_250k", {433.92e6, 250e3}},
           {"2025-01-12_13-14-15_137MHz_250ksps", {137e6, 250e3}},
           {"noaa19_137MHz_4ksps", {137e6, 4e3}},
           {"take_2_433.92MHz_pass_3_48000sps", {433.92e6, 48e3}}}) {
    const WholeRecording read = named(name + ".cs8");
    EXPECT_EQ(read.center_frequency_hz, values.first) << name;
    EXPECT_EQ(read.sample_rate_hz, values.second) << name;
  }
}

TEST_F(Headerless, F1ANumberWithTwoReadingsIsNotRead) {
  for (const std::string rate : {"2_4MSps", "2-4MSps", "2 4Msps", "fs2_4MSps", "2,048ksps",
                                 "2_400_000sps", "9765_625sps", "433_92M_2_5k"}) {
    expect_refused(folder.write("a_" + rate + ".cs8", "1234"), "more than one way");
  }
  for (const std::string center : {"a_433_92MHz", "NOAA-19_137MHz", "a_1,420MHz", "f433_92MHz",
                                   "a_14_053_000Hz", "20200813T065220Z_433_92MHz"}) {
    const WholeRecording read = named(center + "_1ksps.cs8");
    EXPECT_FALSE(read.center_frequency_hz) << center;
    EXPECT_THAT(read.inferred, Contains(HasSubstr("more than one way"))) << center;
  }
  EXPECT_FALSE(named("a-433-92MHz-2MSps.cs8").center_frequency_hz);
}

TEST_F(Headerless, F2SatdumpsEndingsAreRead) {
  for (const auto& [ending, type] : std::map<std::string, std::string>{{"s8", "ci8"},
                                                                       {"u8", "cu8"},
                                                                       {"s16", "ci16_le"},
                                                                       {"w16", "ci16_le"},
                                                                       {"f32", "cf32_le"}}) {
    const WholeRecording pass = named("2025-01-02_13-14-15-250_6000000SPS_137900000Hz." + ending);
    EXPECT_EQ(pass.sample_type, type);
    EXPECT_EQ(pass.sample_rate_hz, 6e6);
    EXPECT_EQ(pass.center_frequency_hz, 137.9e6);
  }
  EXPECT_THAT(named("a_1ksps.f32").inferred, Contains(HasSubstr("--format rf32_le")));
}

TEST_F(Headerless, ARateIsNeverGuessed) {
  for (const char* name :
       {"a.cu8", "a_7100k.cu8", "a_433M_2.4M.cu8", "a_433M_250k_500k.cu8", "a_250000Hz.cu8"}) {
    expect_refused(folder.write(name, "1234"), "--sample-rate");
  }
  EXPECT_FALSE(named("a_1MHz_2MHz.cs8", with_rate(1)).center_frequency_hz);
}

TEST_F(Headerless, TheZeroOfBytesIsMeasuredButACarrierAtTheCentreStays) {
  const auto first = [&](const std::vector<uint8_t>& bytes) {
    return WholeRecording(folder.write("a.cu8", bytes_of(bytes)), 128, with_rate(1)).values()[0];
  };
  EXPECT_EQ(first({127, 128, 127, 127}), Sample(-0.25, 0.75));
  EXPECT_EQ(first({148, 128, 148, 128}), Sample(20, 0));
}

TEST_F(Headerless, S11NansAndZeroBlocksAreMasked) {
  Samples samples(40000, {1, 2});
  std::fill_n(samples.begin() + 10, 5, Sample(1, std::numeric_limits<float>::quiet_NaN()));
  samples[15] = {std::numeric_limits<float>::infinity(), 0};
  samples[99] = {0, -3e38F};
  std::fill_n(samples.begin() + 1000, 255, Sample{});
  std::fill_n(samples.begin() + 2001, 256, Sample{});
  std::fill_n(samples.begin() + 16000, 400, Sample{});
  const WholeRecording holed(folder.write("a.cf32", bytes_of(samples)), 1, with_rate(1));
  EXPECT_EQ(holed.whole[0].masked,
            (std::vector<SampleRange>{{10, 6}, {99, 1}, {2001, 256}, {16000, 400}}));
  EXPECT_EQ(std::ranges::count(holed.values(), Sample{}), 6 + 1 + 255 + 256 + 400);

  const WholeRecording bytes(folder.write("a.cu8", "~\x7f" + std::string(600, '\0') + "~\x7f"), 1,
                             with_rate(1));
  EXPECT_EQ(bytes.whole[0].masked, (std::vector<SampleRange>{{1, 300}}));
  EXPECT_EQ(bytes.values()[1], Sample{});
}

TEST_F(Headerless, ASilenceIsMaskedWholeWhereverItLies) {
  for (int64_t first = 16100; first < 16400; first += 31) {
    std::string bytes;
    for (int i = 0; i < 20000; ++i) bytes += i % 2 == 0 ? "~\x7f" : "\x80~";
    bytes.replace(2 * first, 600, 600, '\0');
    const WholeRecording holed(folder.write("a.cu8", bytes), 1, with_rate(1));
    EXPECT_EQ(holed.whole[0].masked, (std::vector<SampleRange>{{first, 300}}));
    EXPECT_EQ(holed.values().size(), 20000);
  }
}

TEST_F(Headerless, ALoneDamagedFloatIsMaskedButAStrongPulseIsNot) {
  Samples samples(20000, {1, 2});
  for (const int glitch : {0, 700, 16383, 19999}) samples[glitch] = {1e9F, 2};
  std::fill_n(samples.begin() + 5000, 3, Sample(1e6F, 0));
  const WholeRecording read(folder.write("a.cf32", bytes_of(samples)), 1, with_rate(1));
  EXPECT_EQ(read.whole[0].masked,
            (std::vector<SampleRange>{{0, 1}, {700, 1}, {16383, 1}, {19999, 1}}));
}

TEST_F(Headerless, AFileThatShrinksIsNamedAsCut) {
  const auto recordings =
      open_recordings(folder.write("a.cs16", counting_pairs(0, 16)), with_rate(1));
  folder.write("a.cs16", "1234");
  EXPECT_THAT([&] { read_whole(*recordings[0], 0, 1); },
              testing::ThrowsMessage<InputError>(HasSubstr("cut short")));
}

TEST_F(Headerless, OtherFilesGetTheirReason) {
  expect_refused(folder.write("a.raw", bytes_of<int32_t>({-1, 0})), "Linrad");
  expect_refused(folder.write("a.cu8", ""), "empty");
  expect_refused(folder / "gone.cu8", "No such file");
  expect_refused(folder.path(), "plain file");
}

TEST_F(Headerless, FingerprintsFollowSamplesAndTuningButNotNames) {
  const auto of = [&](const std::string& name, const std::string& content) {
    return fingerprint(*open_recordings(folder.write(name, content))[0]);
  };
  const std::string usual = of("a_1M_1k.cs16", counting_pairs(0, 30000));
  EXPECT_EQ(of("b_1M_1k.cs16", counting_pairs(0, 30000)), usual);
  EXPECT_NE(of("a_2M_1k.cs16", counting_pairs(0, 30000)), usual);
  EXPECT_NE(of("a_1M_1k.cs16", counting_pairs(0, 29999) + "1234"), usual);
}

TEST_F(Headerless, TheDigestFollowsEverySampleButNotTheTuning) {
  const auto of = [&](const std::string& name, const std::string& content) {
    return std::string(open_recordings(folder.write(name, content))[0]->samples_digest());
  };
  const std::string samples = counting_pairs(0, 3000);
  const std::string usual = of("a_1M_1k.cs16", samples);
  EXPECT_EQ(of("b_2M_3k.cs16", samples), usual);
  for (const size_t byte : {size_t{0}, size_t{5000}, samples.size() - 1}) {
    std::string edited = samples;
    edited[byte] ^= 1;
    EXPECT_NE(of("a_1M_1k.cs16", edited), usual) << byte;
  }
}

TEST(Quantities, F9RatesAndTimesAreTakenWithTheirUnitsAndZones) {
  for (const char* text : {"2.4Msps", "2.4 MSPS", "2.4 MS/s", "2400 kSa/s", "2400000sps", "2.4MHz"})
    EXPECT_EQ(parse_sample_rate_hz(text), 2.4e6) << text;
  EXPECT_FALSE(parse_sample_rate_hz("0sps") || parse_hertz("2.4Msps"));
  for (const char* text :
       {"2025-11-15 17:34:32 UTC", "2025-11-15T17:34:32utc", "2025-11-15 17:34:32 GMT",
        "2025-11-15 18:34:32 +01:00", "20251115T173432Z"}) {
    EXPECT_EQ(format_utc(parse_utc(text).value_or(UtcTime())), "2025-11-15T17:34:32Z") << text;
  }
  EXPECT_FALSE(parse_utc("2025-11-15 17:34:32 CET"));
}

TEST(Quantities, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_hertz("1420.405751 MHz"), 1420405751);
  EXPECT_EQ(parse_hertz("-2.4e6"), -2.4e6);
  EXPECT_EQ(parse_hertz("250k"), 250000);
  for (const char* text : {"", "nan", "1e999", "2,4M", "1.2.3", "5 MB"})
    EXPECT_FALSE(parse_hertz(text)) << text;
  EXPECT_EQ(parse_declination_degrees("-00:30:00"), -0.5);
  EXPECT_EQ(parse_right_ascension_hours("5.5"), 5.5);
  EXPECT_FALSE(parse_right_ascension_hours("83.6") || parse_declination_degrees("1:75") ||
               parse_utc("infinite-past"));
  EXPECT_EQ(julian_date(parse_utc("2000-01-01T12:00:00Z").value()), 2451545);
}

}  // namespace
}  // namespace chirpgrid
