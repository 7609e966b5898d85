#include <array>
#include <functional>

#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

class Guppi : public testing::Test {
 protected:
  WholeRecording read(const std::string& content, float scale = 128,
                      const RecordingOptions& options = {}) {
    return WholeRecording(folder.write("a.raw", content), scale, options);
  }

  // Ten samples of one channel and polarisation, which count on from `first`.
  static std::string counting_block(int packet, int first, GuppiCards cards = {}) {
    cards.insert(
        {{"NBITS", "16"}, {"NPOL", "1"}, {"OBSNCHAN", "1"}, {"PKTIDX", std::to_string(packet)}});
    return guppi_block(cards, counting_pairs(first, 10));
  }

  TempFolder folder;
  const std::string data =
      bytes_of<int8_t>({1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, -16});
};

TEST_F(Guppi, OrderIsChannelTimePolarisation) {
  const WholeRecording usual = read(guppi_block({}, data));
  ASSERT_EQ(usual.whole.size(), 4);
  EXPECT_EQ(usual.whole[0].values, (Samples{{1, 2}, {5, 6}}));
  EXPECT_EQ(usual.whole[3].values, (Samples{{11, 12}, {15, -16}}));
  EXPECT_EQ(usual.start_text(), "2023-02-25T01:00:00Z");
  EXPECT_EQ(read(guppi_block({{"PKTFMT", "'SIMPLE  '"}}, data)).whole[2].values,
            (Samples{{5, 6}, {13, 14}}));
}

TEST_F(Guppi, FourBitsHaveTheRealPartHigh) {
  const WholeRecording nibbles = read(guppi_block({{"NBITS", "4"}}, "\x7f\x81\x12\x34"), 8);
  EXPECT_EQ(nibbles.whole[0].values, (Samples{{7, -1}}));
  EXPECT_EQ(nibbles.whole[1].values, (Samples{{-8, 1}}));
}

TEST_F(Guppi, NpolTwoIsTwoPolarisationsUnlessToldOtherwise) {
  const std::string block = guppi_block({{"NPOL", "2"}}, data);
  EXPECT_EQ(read(block).samples, 2);
  EXPECT_THAT(read(block).inferred, Contains(HasSubstr("--polarisations")));
  RecordingOptions options;
  options.polarisations = 1;
  EXPECT_EQ(read(block, 128, options).values(), (Samples{{1, 2}, {3, 4}, {5, 6}, {7, 8}}));
}

TEST_F(Guppi, ChannelCentresForOddAndEvenCountsAndSeveralAntennas) {
  const auto centers = [&](const GuppiCards& cards) {
    std::vector<double> offsets_hz;
    const WholeRecording recording = read(guppi_block(cards, data + data + data));
    for (const Stream& stream : recording.streams) {
      if (stream.polarisation == 0) offsets_hz.push_back(stream.center_frequency_hz - 1400e6);
    }
    return offsets_hz;
  };
  EXPECT_THAT(centers({}), ElementsAre(-500, 500));
  EXPECT_THAT(centers({{"OBSNCHAN", "3"}, {"OBSBW", "-0.003"}}), ElementsAre(1000, 0, -1000));
  EXPECT_THAT(centers({{"OBSNCHAN", "4"}, {"NANTS", "2"}}), ElementsAre(-500, 500, -500, 500));
}

TEST_F(Guppi, NegativeBandwidthConjugates) {
  EXPECT_EQ(read(guppi_block({{"OBSBW", "'-0.002  '"}}, data)).values(),
            (Samples{{1, -2}, {5, -6}}));
}

TEST_F(Guppi, DirectIoPadsHeadersOfAnyLength) {
  GuppiCards whole_sectors{{"DIRECTIO", "2"}};
  while (whole_sectors.size() < 19)
    whole_sectors["KEY" + std::to_string(whole_sectors.size())] = "1";
  whole_sectors.insert({{"A", "1"}, {"B", "1"}});
  ASSERT_EQ(counting_block(1, 10, whole_sectors).find("END"), 2560 - 80);
  const WholeRecording padded =
      read(counting_block(0, 0, {{"DIRECTIO", "'1 '"}}) + counting_block(1, 10, whole_sectors) +
               counting_block(2, 20),
           32768);
  EXPECT_EQ(padded.values(), counting_samples(0, 30));
}

TEST_F(Guppi, OverlapIsUsedOnceAndLostBlocksAreMasked) {
  std::string content;
  for (const int block : {0, 2, 3, 4})
    content += counting_block(100 + 16 * block, 8 * block, {{"OVERLAP", "2"}});
  const WholeRecording holed = read(content, 32768);
  Samples expected = counting_samples(0, 42);
  std::fill_n(expected.begin() + 10, 6, Sample{});
  EXPECT_EQ(holed.values(), expected);
  EXPECT_EQ(holed.whole[0].masked, (std::vector<SampleRange>{{10, 6}}));
  EXPECT_EQ(holed.samples, 36);
  EXPECT_EQ(holed.lost_samples, 6);
  EXPECT_THAT(holed.warnings, ElementsAre(HasSubstr("lost blocks")));
}

TEST_F(Guppi, LongGapsJumpsAndRetunesStartSegments) {
  const WholeRecording cut = read(
      counting_block(0, 0) + counting_block(4, 0) + counting_block(8, 0) + counting_block(4000, 0) +
      counting_block(4006, 0) + counting_block(0, 0) + counting_block(4, 0, {{"OBSFREQ", "1401"}}));
  ASSERT_EQ(cut.streams.size(), 5);
  EXPECT_EQ(cut.streams[0].samples, 30);
  EXPECT_EQ(cut.streams[1].start_s, 10);
  EXPECT_EQ(cut.streams[4].center_frequency_hz, 1401e6);
  EXPECT_THAT(cut.warnings, Contains(HasSubstr("uneven")));
}

TEST_F(Guppi, AScanRunsThroughItsFilesWhicheverIsNamed) {
  folder.write("é [1].0000.raw", counting_block(0, 0) + counting_block(1, 10));
  folder.write("é [2].0002.raw", counting_block(4, 40));
  const WholeRecording scan(folder.write(
      "é [1].0001.RAW", counting_block(2, 20) + counting_block(3, 30, {{"BLOCSIZE", "80"}})));
  EXPECT_EQ(scan.name, "é [1]");
  Samples expected = counting_samples(0, 30);
  expected.resize(40);
  EXPECT_EQ(scan.values(), expected);
  EXPECT_EQ(scan.lost_samples, 10);
  EXPECT_THAT(scan.warnings, ElementsAre(HasSubstr("0001.RAW: it is cut short")));
}

TEST_F(Guppi, WholeBlocksAfterDamageKeepTheirPlacesAndTheRestIsMasked) {
  struct Damage {
    int block;
    std::function<void(std::string&)> apply;
  };
  const auto wipe = [](std::string& block) { block.assign(block.size(), '\0'); };
  const auto cut_data = [](std::string& block) { block.resize(block.size() - 7); };
  const auto set_card = [](const std::string& card) {
    return [card](std::string& block) {
      block.replace(block.find(card.substr(0, 9)), card.size(), card);
    };
  };
  const std::vector<Damage> damages{{0, cut_data},
                                    {1, wipe},
                                    {2, cut_data},
                                    {2, set_card("NBITS   = 8 ")},
                                    {2, set_card("BLOCSIZE= 4000000")},
                                    {2, set_card("OBSFREQ = ?")},
                                    {3, wipe},
                                    {3, cut_data},
                                    {5, wipe},
                                    {5, cut_data},
                                    {5, [](std::string& block) { block.resize(100); }}};
  for (const GuppiCards& cards : {GuppiCards{}, {{"PKTIDX", ""}}, {{"DIRECTIO", "1"}}}) {
    for (const auto& [damaged, apply] : damages) {
      SCOPED_TRACE(testing::Message() << damaged << testing::PrintToString(cards));
      std::array<std::string, 2> files;
      for (int i = 0; i < 6; ++i) {
        std::string block = counting_block(4 * i, 10 * i, cards);
        if (i == damaged) apply(block);
        files.at(i / 3) += block;
      }
      folder.write("b.0001.raw", files[1]);
      const WholeRecording scan(folder.write("b.0000.raw", files[0]));
      Samples expected = counting_samples(0, 60);
      std::fill_n(expected.begin() + 10L * damaged, 10, Sample{});
      EXPECT_EQ(scan.values(), expected);
      EXPECT_EQ(scan.lost_samples, 10);
      EXPECT_THAT(scan.warnings, Contains(HasSubstr("only whole blocks")));
    }
  }
}

TEST_F(Guppi, ADamagedStretchOfAnyLengthIsMasked) {
  const std::string first = counting_block(0, 0) + counting_block(1, 10);
  const WholeRecording holed =
      read(first + std::string(100 * first.size(), '\0') + counting_block(202, 20), 32768);
  ASSERT_EQ(holed.streams.size(), 1);
  EXPECT_EQ(holed.whole[0].masked, (std::vector<SampleRange>{{20, 2000}}));
  EXPECT_EQ(holed.samples, 30);
}

TEST_F(Guppi, ArrayFilesCountFromTheirSyncTime) {
  EXPECT_EQ(
      read(counting_block(1000, 0, {{"SYNCTIME", "1700000000"}, {"PIPERBLK", "5"}})).start_text(),
      "2023-11-14T22:13:22Z");
}

TEST_F(Guppi, F6TheScansStartIsTheTimeOfPktstart) {
  const GuppiCards cards{{"PKTSTART", "330000"}, {"PKTSIZE", "20"}};
  EXPECT_EQ(read(counting_block(330000, 0, cards)).start_text(), "2023-02-25T01:00:00Z");
  EXPECT_EQ(read(counting_block(330006, 0, cards)).start_text(), "2023-02-25T01:00:00.03Z");
}

TEST_F(Guppi, F6TheRiseOfPktidxShowsWhatItCounts) {
  GuppiCards cards{{"PKTSTART", "0"}, {"PKTSIZE", "8192"}};
  EXPECT_EQ(read(counting_block(400, 0, cards) + counting_block(410, 0, cards)).start_text(),
            "2023-02-25T01:00:00.4Z");
  cards.insert({{"PKTSTOP", "2000"}, {"SCANLEN", "2"}});
  EXPECT_EQ(read(counting_block(400, 0, cards)).start_text(), "2023-02-25T01:00:00.4Z");
  cards = {{"PKTSIZE", "8192"}, {"OVERLAP", "2"}};
  EXPECT_EQ(read(counting_block(40, 0, cards) + counting_block(44, 0, cards)).start_text(),
            "2023-02-25T01:00:00.08Z");
}

TEST_F(Guppi, F6FloatsAreReadAsFloats) {
  const auto block = [](const std::string& type, const std::string& bits,
                        const std::string& bytes) {
    return guppi_block({{"DATATYPE", type}, {"NBITS", bits}, {"NPOL", "1"}, {"OBSNCHAN", "1"}},
                       bytes);
  };
  const WholeRecording halves = read(
      block("'FLOAT   '", "16", bytes_of<uint16_t>({0x3c00, 0xc100, 0x0001, 0x7bff, 0x7e00, 0})),
      1);
  EXPECT_EQ(halves.values(), (Samples{{1, -2.5}, {0x1p-24F, 65504}, {0, 0}}));
  EXPECT_EQ(halves.whole[0].masked, (std::vector<SampleRange>{{2, 1}}));
  EXPECT_EQ(read(block("'FLOAT'", "32", bytes_of<float>({1, -2.5})), 1).values(),
            (Samples{{1, -2.5}}));
  EXPECT_EQ(read(block("'INTEGER'", "8", "\1\2")).values(), (Samples{{1, 2}}));
  expect_refused(folder.write("a.raw", block("'FLOAT'", "8", data)), "NBITS is 8");
  expect_refused(folder.write("a.raw", block("'POSIT'", "16", data)), "DATATYPE");
}

TEST_F(Guppi, S9NumbersInAnySpellingParseAndFaultsAreNamed) {
  const WholeRecording spelt = read(guppi_block({{"BLOCSIZE", "1.6e1"},
                                                 {"PKTSIZE", "4e6"},
                                                 {"OBSNCHAN", "'2       '"},
                                                 {"TBIN", "'1.0D-03 '"},
                                                 {"NPOL", "4 / a comment"},
                                                 {"NBITS", ""}},
                                                data));
  EXPECT_EQ(spelt.samples, 2);
  EXPECT_EQ(spelt.sample_rate_hz, 1000);
  for (const char* key : {"BLOCSIZE", "OBSNCHAN", "NPOL", "OBSBW", "TBIN"}) {
    for (const char* value : {"", "'many'", "0"}) {
      const bool is_rate = std::string(key) + value == "TBIN0";
      expect_refused(folder.write("a.raw", guppi_block({{key, value}}, data)),
                     is_rate ? "--sample-rate" : key);
    }
  }
  for (const GuppiCards& cards : {GuppiCards{{"NBITS", "2"}},
                                  {{"OVERLAP", "2"}},
                                  {{"OBSNCHAN", "1e17"}},
                                  {{"BLOCSIZE", "15"}}}) {
    expect_refused(folder.write("a.raw", guppi_block(cards, data)), cards.begin()->first);
  }
  expect_refused(folder.write("a.raw", guppi_block({}, data).substr(0, 200)), "cut short");
  expect_refused(
      folder.write("a.raw", guppi_block({}, data).substr(0, 80) + std::string(1 << 20, ' ')),
      "no END");
}

TEST_F(Guppi, DamagedFilesAreReadOrRefused) {
  const GuppiCards cards{{"OVERLAP", "2"}, {"PIPERBLK", "4"}};
  expect_to_survive_damage(folder, "a.raw",
                           counting_block(0, 0, cards) + counting_block(8, 0, cards));
}

}  // namespace
}  // namespace chirpgrid
