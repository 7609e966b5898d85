#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

using namespace std::string_literals;

TEST(ForeignFormats, F3AreRefusedByNameWhateverTheFileIsCalled) {
  TempFolder folder;
  const std::string data = counting_pairs(0, 300);
  const std::string linrad =
      bytes_of<int32_t>({-1}) + bytes_of<double>({1.6e9, 144}) + bytes_of<int32_t>({1});
  const std::vector<std::pair<std::string, std::string>> files{
      {"gzip", "\x1f\x8b\x08\0"s + data},
      {"zip", "PK\3\4" + data},
      {"zstd", "\x28\xb5\x2f\xfd" + data},
      {"tar", std::string(257, '\0') + "ustar" + data},
      {"HTML", "\r\n<!DOCTYPE html>\n<title>Été</title>"},
      {"HTML", "<?xml version=\"1.0\"?><HTML>"},
      {"text", "I,Q\r\n0.25,-0.5\r\n0.125,1\r\n"},
      {"ZIQ", "ZIQ_" + data},
      {"Linrad", linrad + data},
      {"NumPy", "\x93NUMPY" + data},
      {"FITS", "SIMPLE  = " + std::string(2870, ' ')}};
  RecordingOptions options = with_rate(1000);
  options.format = "cs16";
  const auto metadata = folder.write("a.sigmf-meta", sigmf_metadata("ci8"));
  for (const auto& [format, content] : files) {
    for (const char* name : {"a_1ksps.cu8", "a.wav", "a.raw", "a.sdriq", "a.sigmf-data"})
      expect_refused(folder.write(name, content), format);
    expect_refused(folder.write("a.bin", content), format, options);
    expect_refused(metadata, format);
  }
  expect_refused(folder.write("a.sigmf.gz", "<html>"), "HTML");
  expect_refused(folder.write("a.ziq", data), "ZIQ", options);
}

TEST(ForeignFormats, F3SamplesThatResembleThemAreRead) {
  TempFolder folder;
  std::string repeating;
  std::string printable;
  for (int i = 0; i < 500; ++i) {
    repeating += bytes_of<int16_t>({-1, -1, 3, 1, 8, 0, -2, 5});
    printable += "xyzw";
  }
  EXPECT_EQ(WholeRecording(folder.write("a_1ksps.cs16", repeating)).samples, 2000);
  EXPECT_EQ(WholeRecording(folder.write("a_1ksps.cu8", printable)).samples, 1000);
}

}  // namespace
}  // namespace chirpgrid
