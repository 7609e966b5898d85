#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

class Vdif : public testing::Test {
 protected:
  // Of four complex samples of 8 bits, which tell its thread and time apart.
  static std::string frame(uint32_t index, uint32_t thread = 0, VdifFields fields = {}) {
    fields.second += index / 10;
    fields.number = index % 10;
    fields.thread = thread;
    std::string payload;
    for (char i = 0; i < 4; ++i)
      payload += {static_cast<char>(128 + index), static_cast<char>(128 + 4 * thread + i)};
    return vdif_frame(fields, payload);
  }

  static std::string frames(uint32_t first, uint32_t end) {
    std::string bytes;
    for (uint32_t i = first; i < end; ++i) bytes += frame(i);
    return bytes;
  }

  // Which frame each of a stream's came from, or -1 if it is masked.
  static std::vector<int> frames_in(const WholeStream& stream) {
    std::vector<int> indices;
    for (size_t i = 0; i < stream.values.size(); i += 4)
      indices.push_back(static_cast<int>(stream.values[i].real()));
    for (const SampleRange& range : stream.masked)
      std::fill_n(indices.begin() + range.first / 4, range.count / 4, -1);
    return indices;
  }

  WholeRecording read(const std::string& content, const RecordingOptions& options = with_rate(40)) {
    return WholeRecording(folder.write("a.vdif", content), 128, options);
  }

  TempFolder folder;
};

TEST_F(Vdif, EveryDepthHasItsLevels) {
  const auto first_values = [&](uint32_t bits, uint32_t word, float scale) {
    const std::string content =
        vdif_frame({.bits = bits, .is_complex = false}, bytes_of<uint32_t>({word, word}));
    std::vector<float> values;
    const WholeRecording recording = read(content, with_rate(1920));
    for (const Sample sample : recording.values()) values.push_back(sample.real() / 128 * scale);
    values.resize(std::min<size_t>(values.size(), 4));
    return values;
  };
  EXPECT_THAT(first_values(1, 0b0110, 2), ElementsAre(-1, 1, 1, -1));
  EXPECT_THAT(first_values(2, 0b11100100, 4), ElementsAre(-3.316505F, -1, 1, 3.316505F));
  EXPECT_THAT(first_values(4, 0xf980, 8), ElementsAre(-8, 0, 1, 7));
  EXPECT_THAT(first_values(8, 0xff807f00, 128), ElementsAre(-127.5, -0.5, 0.5, 127.5));
  EXPECT_THAT(first_values(10, 513 | 514 << 10 | 515 << 20, 512), ElementsAre(1.5, 2.5, 3.5, 1.5));
  EXPECT_THAT(first_values(16, 0xffff8000, 32768), ElementsAre(0.5, 32767.5, 0.5, 32767.5));
  expect_refused(folder.write("a.vdif", vdif_frame({.bits = 32}, "12345678")), "32 bits");
}

TEST_F(Vdif, ChannelsLieSideBySide) {
  RecordingOptions options = with_rate(2);
  options.center_frequency_hz = 100;
  const std::string content = vdif_frame({.log2_channels = 1}, "\x81\x82\x83\x84\x85\x86\x87\x88");
  const WholeRecording two = read(content, options);
  EXPECT_THAT(two.whole.at(1).values, ElementsAre(Sample(3.5, 4.5), Sample(7.5, 8.5)));
  EXPECT_EQ(two.streams.at(0).center_frequency_hz, 99);
  EXPECT_EQ(two.streams.at(1).center_frequency_hz, 101);
  options.polarisations = 2;
  const WholeRecording paired = read(content, options);
  EXPECT_EQ(paired.channels, 1);
  EXPECT_EQ(paired.whole.at(1).values, two.whole.at(1).values);
}

TEST_F(Vdif, TheRateComesFromTheHeaderOrTheFramesInASecond) {
  const WholeRecording counted = read(frames(5, 13), {});
  EXPECT_EQ(counted.sample_rate_hz, 40);
  EXPECT_EQ(counted.start_text(), "2020-01-01T00:01:40.5Z");
  EXPECT_THAT(frames_in(counted.whole.at(0)), ElementsAre(5, 6, 7, 8, 9, 10, 11, 12));
  expect_refused(folder.write("a.vdif", frames(0, 8)), "--sample-rate");
  expect_refused(folder.write("a.vdif", frames(0, 8)), "at least 32 Hz", with_rate(8));
  EXPECT_EQ(read(frame(0, 0, {.extension = {1U << 24 | 5}}), {}).sample_rate_hz, 5e3);
  EXPECT_EQ(read(frame(0, 0, {.is_complex = false, .extension = {3U << 24 | 1U << 23 | 5}}), {})
                .sample_rate_hz,
            10e6);
}

TEST_F(Vdif, LegacyHeadersAndOldEpochsAreRead) {
  // 2017 began 6,210 days and five leap seconds after 2000.
  const VdifFields old{.second = 6210 * 86400 + 5, .epoch = 0, .is_legacy = true};
  const WholeRecording legacy = read(frame(0, 0, old) + frame(1, 0, old));
  EXPECT_EQ(legacy.start_text(), "2017-01-01T00:00:00Z");
  EXPECT_THAT(frames_in(legacy.whole.at(0)), ElementsAre(0, 1));
}

TEST_F(Vdif, FramesArePutInOrderAndLostOnesMasked) {
  std::string content = frame(1, 7) + frame(0, 7) + frame(0, 2) + frame(1, 2) + frame(1, 2);
  content += frame(2, 2, {.is_invalid = true}) + frame(2, 7) + frame(5, 2) + frame(4, 7);
  const WholeRecording mixed = read(content + frame(4, 2));
  EXPECT_THAT(frames_in(mixed.whole.at(0)), ElementsAre(0, 1, -1, -1, 4, 5));
  EXPECT_THAT(frames_in(mixed.whole.at(1)), ElementsAre(0, 1, 2, -1, 4, -1));
  EXPECT_EQ(mixed.whole.at(1).values.at(1), Sample(0.5, 29.5));
  EXPECT_EQ(mixed.lost_samples, 4);
  EXPECT_THAT(mixed.warnings, Contains(HasSubstr("masked: 4")));
  EXPECT_EQ(mixed.polarisations, 1);
}

TEST_F(Vdif, ALongGapStartsASegment) {
  const WholeRecording gapped = read(frames(0, 3) + frames(120, 122));
  EXPECT_EQ(gapped.streams.at(1).start_s, 12);
  EXPECT_THAT(frames_in(gapped.whole.at(1)), ElementsAre(120, 121));
}

TEST_F(Vdif, ReadingGoesOnAfterDamage) {
  std::string content = "junk" + frames(0, 3) + frame(3).substr(0, 36) + frames(4, 6);
  content += std::string(40, 'x') + frame(7, 0, {.second = 5}) + frame(8, 900) + frames(9, 13);
  const WholeRecording damaged = read(content + frame(13).substr(0, 35), {});
  ASSERT_EQ(damaged.whole.size(), 1);
  EXPECT_THAT(frames_in(damaged.whole[0]),
              ElementsAre(0, 1, 2, -1, 4, 5, -1, -1, -1, 9, 10, 11, 12));
  EXPECT_THAT(damaged.warnings, Contains(HasSubstr("damaged")));
  EXPECT_THAT(damaged.warnings, Contains(HasSubstr("cut short")));
  expect_refused(folder.write("a.vdif", "1234"), "no VDIF frames");
  expect_to_survive_damage(folder, "a.vdif", frames(0, 12));
}

TEST_F(Vdif, TheVlbasHeadersGivePolarisationsTuningsAndSidebands) {
  std::string content;
  for (uint32_t thread = 0; thread < 4; ++thread) {
    const uint32_t band = thread / 2;  // At 50 MHz, lower sideband, and 60 MHz, upper.
    const VdifFields fields{.is_complex = false,
                            .extension = {3U << 24 | 1U << 23 | 2, 0xacabfeed,
                                          (50 + 10 * band) << 24, thread % 2 << 20 | band << 16}};
    content += frame(0, thread, fields);
  }
  const WholeRecording vlba = read(content, {});
  EXPECT_EQ(vlba.channels, 2);
  EXPECT_EQ(vlba.streams.at(3).polarisation, 1);
  EXPECT_EQ(vlba.streams.at(2).low_hz() - vlba.streams.at(0).low_hz(), 12e6);
  EXPECT_EQ(vlba.whole.at(1).values.at(1).real(), -4.5);
  EXPECT_EQ(vlba.whole.at(3).values.at(1).real(), 12.5);
}

TEST_F(Vdif, ItIsKnownByItsFramesUnderAnyName) {
  std::string content;
  for (uint32_t i = 0; i < 12; ++i)
    content += vdif_frame({.second = i / 4, .number = i % 4}, counting_pairs(0, 250));
  EXPECT_EQ(WholeRecording(folder.write("a_1ksps.cs16", content)).format, "vdif");
  folder.write("a.sigmf-data", content);
  expect_refused(folder.write("a.sigmf-meta", sigmf_metadata("ci8")), "vdif");
}

}  // namespace
}  // namespace chirpgrid
