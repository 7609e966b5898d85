#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

class Dada : public testing::Test {
 protected:
  std::filesystem::path write(const GuppiCards& changes, std::string_view data,
                              const std::string& name = "a.dada") {
    return folder.write(name, dada_block(changes, data));
  }

  TempFolder folder;
};

TEST_F(Dada, TwoPolarisationsAreOneChannel) {
  const WholeRecording file(write({{"NPOL", "2"},
                                   {"OBS_OFFSET", "4000"},
                                   {"PICOSECONDS", "250000000000"},
                                   {"SOURCE", "Tau Ceti  # a star"},
                                   {"RA", "01:44:04"},
                                   {"DEC", "-15:30:00"}},
                                  counting_pairs(0, 4)));
  EXPECT_EQ(file.format, "dada");
  EXPECT_EQ(file.sample_rate_hz, 1000);
  EXPECT_EQ(file.center_frequency_hz, 1400e6);
  EXPECT_EQ(file.start_text(), "2020-01-01T12:00:00.75Z");
  EXPECT_EQ(file.source_name, "Tau Ceti");
  EXPECT_EQ(file.declination_degrees, -15.5);
  EXPECT_EQ(file.whole.at(1).polarisation, 1);
  EXPECT_THAT(file.whole.at(1).values, ElementsAre(Sample(2, -2), Sample(4, -4)));
  EXPECT_THAT(file.warnings, IsEmpty());
}

TEST_F(Dada, OrderSaysHowChannelsAndPolarisationsAlternate) {
  const auto firsts = [&](const std::string& order) {
    const auto path = write({{"NPOL", "2"}, {"NCHAN", "2"}, {"BW", "0.002"}, {"ORDER", order}},
                            counting_pairs(0, 8));
    std::vector<float> values;
    const WholeRecording recording(path);
    for (const WholeStream& stream : recording.whole) values.push_back(stream.values.at(1).real());
    return values;
  };
  EXPECT_THAT(firsts(""), ElementsAre(5, 7, 6, 8));
  EXPECT_THAT(firsts("TFP"), ElementsAre(5, 6, 7, 8));
  EXPECT_THROW(firsts("FTP"), InputError);
}

TEST_F(Dada, ANegativeBandwidthIsMirrored) {
  const WholeRecording complex(write({{"BW", "-0.002"}, {"NCHAN", "2"}}, counting_pairs(0, 2)));
  EXPECT_EQ(complex.streams.at(0).center_frequency_hz, 1400e6 + 500);
  EXPECT_THAT(complex.values(), ElementsAre(Sample(1, 1)));

  const WholeRecording real(write({{"BW", "-0.0005"}, {"NDIM", "1"}, {"NBIT", "8"}}, "\1\2\3\4"),
                            128);
  EXPECT_EQ(real.streams.at(0).low_hz(), 1400e6 - 250);
  EXPECT_EQ(real.streams.at(0).high_hz(), 1400e6 + 250);
  EXPECT_THAT(real.values(), ElementsAre(1.F, -2.F, 3.F, -4.F));
  const auto opened = open_recordings(real.files.at(0));
  const auto reader = opened.at(0)->read(0, {1, 1});
  EXPECT_EQ(reader->next().samples[0], Sample(-2.F / 128));
}

TEST_F(Dada, ASeriesIsOneRecordingWhicheverFileIsNamed) {
  write({}, counting_pairs(0, 5), "obs_0000.000000.dada");
  write({{"OBS_OFFSET", "16"}}, counting_pairs(4, 4), "obs_0016.000000.dada");
  write({{"OBS_OFFSET", "32"}, {"FREQ", "1500"}}, counting_pairs(8, 4), "obs_0032.000000.dada");
  write({{"OBS_OFFSET", "4000"}}, counting_pairs(0, 4), "obs_4000.000000.dada");
  const WholeRecording series(
      write({{"OBS_OFFSET", "40"}}, counting_pairs(10, 2), "obs_0040.000000.dada"));
  EXPECT_EQ(series.files.size(), 4);
  Samples expected = counting_samples(0, 12);
  expected[8] = expected[9] = 0;
  EXPECT_EQ(series.values(), expected);
  EXPECT_THAT(series.whole.at(0).masked, ElementsAre(SampleRange{8, 2}));
  EXPECT_EQ(series.streams.at(1).start_s, 1);
  EXPECT_THAT(series.warnings, ElementsAre(HasSubstr("gaps")));

  write({}, counting_pairs(0, 5), "beam_1.dada");
  EXPECT_EQ(WholeRecording(write({}, counting_pairs(0, 5), "beam_2.dada")).files.size(), 1);
}

TEST_F(Dada, AFileMayHaveSeveralHeaders) {
  const std::string first = dada_block({{"FILE_SIZE", "12"}}, counting_pairs(0, 3));
  const std::string second =
      dada_block({{"FILE_SIZE", "12"}, {"OBS_OFFSET", "12"}}, counting_pairs(3, 3));
  EXPECT_EQ(WholeRecording(folder.write("a.bin", first + second)).values(), counting_samples(0, 6));
  EXPECT_EQ(WholeRecording(folder.write("a.bin", first + first)).samples, 6);
  const WholeRecording cut(folder.write("a.bin", first + second.substr(0, second.size() - 3)));
  EXPECT_EQ(cut.values(), counting_samples(0, 5));
  EXPECT_THAT(cut.warnings, ElementsAre(HasSubstr("cut short")));
  expect_to_survive_damage(folder, "a.dada", first + second);
}

TEST_F(Dada, WhatCannotBeReadIsRefusedWithItsCause) {
  const std::vector<std::pair<GuppiCards, std::string>> cases{
      {{{"NBIT", "2"}}, "NBIT is 2"},         {{{"NCHAN", "0"}}, "NCHAN"},
      {{{"STATE", "Intensity"}}, "detected"}, {{{"TSAMP", ""}, {"BW", ""}}, "--sample-rate"},
      {{{"FREQ", "high"}}, "no number"},      {{{"HDR_SIZE", "9999"}}, "cut short"}};
  for (const auto& [keys, cause] : cases) expect_refused(write(keys, counting_pairs(0, 4)), cause);
  expect_refused(folder.write("a.dada", counting_pairs(0, 2000)), "DADA header");
}

}  // namespace
}  // namespace chirpgrid
