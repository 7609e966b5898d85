#include <fmt/core.h>

#include <algorithm>

#include "common/files.h"
#include "tests/support/test_process.h"
#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {
namespace {

class Sigmf : public testing::Test {
 protected:
  std::filesystem::path write(const std::string& metadata,
                              const std::string& data = counting_pairs(0, 1000),
                              const std::string& name = "a") {
    folder.write(name + ".sigmf-data", data);
    return folder.write(name + ".sigmf-meta", metadata);
  }
  std::filesystem::path with_captures(const std::string& captures, const std::string& global = "") {
    return write(sigmf_metadata("ci16_le", R"("core:sample_rate": 1000)" + global, captures));
  }

  void pack(const std::string& name, const std::vector<std::string>& members) const {
    const std::string flags = name.ends_with("gz") ? "czf" : name.ends_with("XZ") ? "cJf" : "cf";
    const std::string format = name.ends_with("zip") ? "--format=zip" : "--format=pax";
    std::vector<std::string> command{CHIRPGRID_CMAKE, "-E", "chdir", folder.path()};
    command.insert(command.end(), {CHIRPGRID_CMAKE, "-E", "tar", flags, name, format});
    command.insert(command.end(), members.begin(), members.end());
    ASSERT_EQ(run_process(command, {"LC_ALL=C.UTF-8"}).exit_code, 0);
  }

  // Four values, which all stand for -1, 0.5, 0 and -0.25.
  template <class T>
  void expect_datatype(const std::string& name, const std::vector<T>& values) {
    for (const std::string order : {"_le", "_be"}) {
      std::string data = bytes_of(values);
      for (auto part = data.begin(); order == "_be" && part != data.end(); part += sizeof(T))
        std::reverse(part, part + sizeof(T));
      const std::string type = sizeof(T) == 1 ? name : name + order;
      EXPECT_EQ(WholeRecording(write(sigmf_metadata("c" + type), data), 1).values(),
                (Samples{{-1, 0.5}, {0, -0.25}}))
          << type;
      EXPECT_EQ(WholeRecording(write(sigmf_metadata("r" + type), data), 1).values(),
                (Samples{-1, 0.5, 0, -0.25}))
          << type;
    }
  }

  TempFolder folder;
};

TEST_F(Sigmf, EveryDatatype) {
  expect_datatype<float>("f32", {-1, 0.5, 0, -0.25});
  expect_datatype<double>("f64", {-1, 0.5, 0, -0.25});
  expect_datatype<int8_t>("i8", {-128, 64, 0, -32});
  expect_datatype<uint8_t>("u8", {0, 192, 128, 96});
  expect_datatype<int16_t>("i16", {-32768, 16384, 0, -8192});
  expect_datatype<uint16_t>("u16", {0, 49152, 32768, 24576});
  expect_datatype<int32_t>("i32", {INT32_MIN, 1 << 30, 0, -(1 << 29)});
  expect_datatype<uint32_t>("u32", {0, 3U << 30, 1U << 31, 3U << 29});
}

TEST_F(Sigmf, ChannelsAlternateAndIndicesCountFrames) {
  const WholeRecording two(write(
      sigmf_metadata(
          "ci16_le", R"("core:sample_rate": 1, "core:num_channels": 2)",
          R"({"core:sample_start": 0, "core:frequency": 5}, {"core:sample_start": 2, "core:frequency": 6})"),
      counting_pairs(0, 6)));
  ASSERT_EQ(two.whole.size(), 4);
  EXPECT_EQ(two.samples, 3);
  EXPECT_EQ(two.whole[2].values, (Samples{{2, -2}, {4, -4}}));
  EXPECT_EQ(two.whole[3].values, (Samples{{6, -6}}));
}

TEST_F(Sigmf, RetunesAndGapsStartSegments) {
  const WholeRecording cut(with_captures(R"(
      {"core:sample_start": 0, "core:frequency": 1e6, "core:datetime": "2016-12-31T23:59:60Z"},
      {"core:sample_start": 100, "core:frequency": 1e6, "core:datetime": "2017-01-01T00:00:00.1000000000001Z"},
      {"core:sample_start": 200, "core:frequency": 2e6},
      {"core:sample_start": 300, "core:frequency": 2e6, "core:global_index": 350},
      {"core:sample_start": 400, "core:frequency": 2e6, "core:global_index": 450},
      {"core:sample_start": 500, "core:frequency": 2e6, "core:datetime": "2017-01-01T00:01:00Z"},
      {"core:sample_start": 600},
      {"core:sample_start": 5000, "core:frequency": 3e6})"));
  std::vector<std::string> segments;
  for (const Stream& s : cut.streams)
    segments.push_back(
        fmt::format("{:.3f} s {} Hz {}", s.start_s, s.center_frequency_hz, s.samples));
  EXPECT_THAT(segments, ElementsAre("0.000 s 1000000 Hz 200", "0.200 s 2000000 Hz 100",
                                    "0.350 s 2000000 Hz 200", "60.000 s 2000000 Hz 100",
                                    "60.100 s 0 Hz 400"));
  EXPECT_EQ(cut.start_text(), "2017-01-01T00:00:00Z");
  EXPECT_EQ(cut.whole[2].values, counting_samples(300, 200));
  EXPECT_THAT(cut.warnings,
              ElementsAre(HasSubstr("ends before"), HasSubstr("1 of its 5 segments")));
}

TEST_F(Sigmf, IndicesMayCountTheOffsetInOrNot) {
  for (const int first : {0, 7000}) {
    const WholeRecording split(with_captures(
        fmt::format(
            R"({{"core:sample_start": {}, "core:frequency": 1}}, {{"core:sample_start": {}, "core:frequency": 2}})",
            first, first + 600),
        R"(, "core:offset": 7000)"));
    ASSERT_EQ(split.whole.size(), 2);
    EXPECT_EQ(split.whole[1].values, counting_samples(600, 400));
  }
}

TEST_F(Sigmf, ATimeDatesItsOwnCapture) {
  const WholeRecording late(
      with_captures(R"({"core:sample_start": 250, "core:datetime": "2024-05-01T12:00:00Z"})"));
  EXPECT_EQ(late.start_text(), "2024-05-01T11:59:59.75Z");
  EXPECT_EQ(late.values(), counting_samples(0, 1000));
}

TEST_F(Sigmf, S8HeaderBytesAddUp) {
  folder.write("foreign.bin",
               "abc" + counting_pairs(0, 4) + "defgh" + counting_pairs(4, 3) + "trailing");
  const auto path = with_captures(
      R"({"core:sample_start": 0, "core:header_bytes": 3}, {"core:sample_start": 4, "core:header_bytes": 5})",
      R"(, "core:dataset": "foreign.bin", "core:trailing_bytes": 8)");
  EXPECT_EQ(WholeRecording(path).values(), counting_samples(0, 7));
}

TEST_F(Sigmf, OptionsSupplyAndReplace) {
  RecordingOptions options = with_rate(50);
  options.center_frequency_hz = 100;
  options.start = parse_utc("2024-05-01 14:00:00+02:00");
  const WholeRecording moved(
      with_captures(
          R"({"core:sample_start": 0, "core:frequency": 1}, {"core:sample_start": 500, "core:frequency": 3})"),
      1, options);
  EXPECT_EQ(moved.streams.at(1).center_frequency_hz, 102);
  EXPECT_EQ(moved.streams.at(1).start_s, 10);
  EXPECT_EQ(moved.start_text(), "2024-05-01T12:00:00Z");
  EXPECT_EQ(WholeRecording(write(sigmf_metadata("ci16_le", "")), 1, options).sample_rate_hz, 50);
}

TEST_F(Sigmf, FilesAsUsersSaveThem) {
  folder.write(
      "Été 1.SIGMF-META",
      "\xEF\xBB\xBF\r\n" +
          sigmf_metadata(
              "ci16_le",
              R"("core:sample_rate": "1e3", /* Hz */ "core:num_channels": 1.0, "my:key": [], "core:extensions": [{"name": "mine", "optional": true}])") +
          "\r\n");
  EXPECT_EQ(WholeRecording(folder.write("Été 1.SIGMF-DATA", counting_pairs(0, 9))).values(),
            counting_samples(0, 9));
}

TEST_F(Sigmf, AWrongChecksumIsAWarning) {
  EXPECT_THAT(WholeRecording(with_captures("", R"(, "core:sha512": "00")")).warnings,
              Contains(HasSubstr("core:sha512")));
}

TEST_F(Sigmf, ArchivesOfEachKindHoldSeveralRecordings) {
  write(sigmf_metadata("ci16_le"), counting_pairs(0, 30000), "in/é");
  write(sigmf_metadata("ci16_le", R"("core:sample_rate": 1, "core:num_channels": 2)"),
        counting_pairs(0, 4), "in/deep/b");
  folder.write("in/._é.sigmf-meta", "macOS");
  for (const std::string name : {"a.sigmf", "a.sigmf.gz", "a.SIGMF.XZ", "a.sigmf.zip"}) {
    pack(name, {"in/é.sigmf-data", "in/é.sigmf-meta"});
    EXPECT_TRUE(WholeRecording(folder / name).values() == counting_samples(0, 30000)) << name;

    pack(name, {"in/é.sigmf-meta", "in/._é.sigmf-meta", "in/deep", "in/é.sigmf-data"});
    const auto recordings = open_recordings(folder / name);
    ASSERT_EQ(recordings.size(), 2) << name;
    EXPECT_EQ(recordings[0]->description().name, "é");
    EXPECT_EQ(read_whole(*recordings[1], 1, 32768).values, (Samples{{2, -2}, {4, -4}}));
    EXPECT_TRUE(read_whole(*recordings[0], 0, 32768).values == counting_samples(0, 30000)) << name;
    EXPECT_EQ(fingerprint(*recordings[0]),
              fingerprint(*open_recordings(folder / "in/é.sigmf-meta")[0]));

    const std::string content = read_file(folder / name, 1 << 20);
    expect_refused(folder.write(name, content.substr(0, content.size() / 2)),
                   "damaged or cut short");
  }
}

TEST_F(Sigmf, BadMetadataIsNamed) {
  for (const auto& [global, cause] : std::map<std::string, std::string>{
           {R"("core:num_channels": 0)", "core:num_channels"},
           {R"("core:num_channels": 1e9)", "core:num_channels"},
           {R"("core:trailing_bytes": -1)", "core:trailing_bytes"},
           {R"("core:offset": "seven")", "core:offset must be a number"},
           {R"("core:dataset": "../a.sigmf-data")", "same folder"},
           {R"("core:dataset": "gone.bin")", "gone.bin"},
           {R"("core:metadata_only": true)", "no samples"},
           {R"("core:extensions": [{"name": "packed", "optional": false}])",
            "extension \"packed\""},
           {"]", "not JSON"}}) {
    expect_refused(with_captures("", ", " + global), cause);
  }
  expect_refused(with_captures(R"({"core:sample_start": 5}, {"core:sample_start": 4})"), "order");
  expect_refused(with_captures(R"({"core:datetime": "yesterday"})"), "core:datetime");
  expect_refused(with_captures(R"({"core:frequency": 1e300})"), "centre frequency");
  expect_refused(write(sigmf_metadata("ci16_le", "")), "--sample-rate");
  expect_refused(write(sigmf_metadata("ci16_le", R"("core:sample_rate": 0)")), "--sample-rate");
  expect_refused(write(sigmf_metadata("ci16")), "core:datatype");
  expect_refused(write(std::string(100000, '[') + std::string(100000, ']')), "global");
  expect_refused(write(std::string(2'000'000, '[')), "lists and objects");
  expect_refused(folder.write("alone.sigmf-data", "1234"), "no .sigmf-meta");
}

TEST_F(Sigmf, DamagedMetadataIsReadOrRefused) {
  const auto path = with_captures(
      R"({"core:sample_start": 100, "core:header_bytes": 100, "core:frequency": 100000, "core:datetime": "2024-05-01T12:00:00Z"}, {"core:sample_start": 500, "core:global_index": 100000})",
      R"(, "core:trailing_bytes": 1000)");
  expect_to_survive_damage(folder, "a.sigmf-meta", read_file(path, 1 << 20));
}

}  // namespace
}  // namespace chirpgrid
