#include <future>

#include "common/files.h"
#include "tests/workunits/recordings/reading_spectra.h"

namespace chirpgrid {
namespace {

class Hdf5 : public testing::Test {
 protected:
  using enum Hdf5Recipe::Filter;

  std::filesystem::path write(const Hdf5Recipe& recipe) {
    size_t count = 1;
    for (const uint64_t size : recipe.shape) count *= size;
    values = random_powers(count);
    write_hdf5(path, recipe, values);
    return path;
  }

  void expect_to_be_read(const Hdf5Recipe& recipe) {
    const WholeFilterbank file(write(recipe));
    EXPECT_EQ(file.stored(), values);
    expect_parts_to_fit(file);
  }

  // The cause for which it cannot be read, whether that shows at once or later.
  std::string failure_of(const std::string& content) {
    testing::internal::CaptureStderr();
    std::string cause;
    try {
      const WholeFilterbank file(folder.write("damaged.h5", content));
    } catch (const InputError& error) {
      cause = error.what();
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    return cause;
  }

  TempFolder folder;
  std::filesystem::path path = folder / "a.h5";
  Powers values;
};

TEST_F(Hdf5, EveryStorageAndTypeIsRead) {
  for (const char* type : {"f4", "f8", ">f4", "u1", "i2", "i8"}) {
    SCOPED_TRACE(type);
    expect_to_be_read({.shape = {5, 1, 700}, .type = type});
    for (const auto filter : {kNone, kGzip, kBitshuffle, kBitshuffleWithoutLz4})
      expect_to_be_read({{5, 1, 700}, {3, 1, 401}, filter, type, 1024});
  }
}

TEST_F(Hdf5, EveryShapeOfChunkIsRead) {
  expect_to_be_read({{2, 1, 150'000}, {1, 1, 140'003}, kBitshuffle});
  expect_to_be_read({{4, 1, 9000}, {4, 1, 9000}, kBitshuffle});
  expect_to_be_read({{3000, 1, 8}, {1000, 1, 3}, kBitshuffle});
  expect_to_be_read({{3, 1, 9}, {1, 1, 5}, kBitshuffle});
  expect_to_be_read({{6, 50}, {4, 32}});
}

TEST_F(Hdf5, TwoIfsAreAddedWhetherOrNotTheyShareAChunk) {
  for (const Hdf5Recipe& recipe :
       {Hdf5Recipe{{3, 2, 100}}, Hdf5Recipe{{3, 2, 100}, {2, 2, 64}, kGzip},
        Hdf5Recipe{{3, 2, 100}, {2, 2, 64}, kBitshuffle},
        Hdf5Recipe{{3, 2, 100}, {2, 1, 64}, kBitshuffle}}) {
    const Powers sums = WholeFilterbank(write(recipe)).stored();
    ASSERT_EQ(sums.size(), 300);
    for (size_t i = 0; i < 300; ++i)
      ASSERT_EQ(sums[i], values[i + i / 100 * 100] + values[i + i / 100 * 100 + 100]);
  }
}

TEST_F(Hdf5, ManyThreadsReadAtOnce) {
  for (const auto filter : {kBitshuffle, kGzip}) {
    const WholeFilterbank whole(write({{4, 1, 16'000}, {1, 1, 8000}, filter, "f4", 256}));
    const auto fresh = std::move(open_recordings(path).front());
    std::vector<std::future<Powers>> parts(8);
    for (int64_t i = 0; i < 8; ++i) {
      parts[i] = std::async(std::launch::async, [&, i] {
        Powers powers(8000);
        fresh->spectra()->read({0, 4}, {2000 * i, 2000}, powers);
        return powers;
      });
    }
    for (int64_t i = 0; i < 8; ++i) EXPECT_EQ(parts[i].get(), whole.part({0, 4}, {2000 * i, 2000}));
  }
}

TEST_F(Hdf5, AttributesAreReadInAnyType) {
  const WholeFilterbank file(write({.shape = {2, 1, 64},
                                    .changes = {{"fch1", int64_t{1400}},
                                                {"tsamp", "0.25"},
                                                {"nchans", int64_t{64}},
                                                {"nfpc", 16},
                                                {"src_raj", 5.5},
                                                {"src_dej", "-22:30:00"},
                                                {"source_name", "Tau Ceti  "}}}));
  EXPECT_EQ(file.format, "hdf5");
  EXPECT_DOUBLE_EQ(file.shape.lowest_hz, 1400e6 - 126);
  EXPECT_EQ(file.shape.spectrum_s, 0.25);
  EXPECT_EQ(file.shape.fine_channels, 16);
  EXPECT_EQ(file.right_ascension_hours, 5.5);
  EXPECT_EQ(file.declination_degrees, -22.5);
  EXPECT_EQ(file.source_name, "Tau Ceti");
  EXPECT_THAT(file.warnings, IsEmpty());
  EXPECT_THAT(WholeFilterbank(write({.shape = {2, 1, 64}, .changes = {{"nchans", 128}}})).warnings,
              ElementsAre(HasSubstr("nchans")));
}

TEST_F(Hdf5, ItIsTheSameRecordingAsItsSigprocFile) {
  const WholeFilterbank file(write({{20, 1, 300}, {8, 1, 128}, kBitshuffle}));
  const WholeFilterbank twin(
      folder.write("a.fil", sigproc_header({{"nchans", 300}}) + bytes_of(values)));
  EXPECT_EQ(fingerprint(*file.recording), fingerprint(*twin.recording));
  EXPECT_EQ(file.recording->samples_digest(), twin.recording->samples_digest());
}

TEST_F(Hdf5, ChunksThatWereNeverWrittenAreZero) {
  write_hdf5(path, {{2, 1, 8}, {1, 1, 8}, kBitshuffle}, {});
  EXPECT_EQ(WholeFilterbank(path).powers, Powers(16));
}

TEST_F(Hdf5, WhatIsNoFilterbankIsRefusedWithItsCause) {
  expect_refused(write({.shape = {2, 1, 8}, .changes = {{"foff", {}}}}), "no foff");
  expect_refused(write({{8}}), "1 dimensions");
  expect_refused(write({{0, 1, 8}}), "no whole spectrum");
  expect_refused(write({{2, 1, 8}, {1, 1, 8}, kUnknown}), "filter 400");
  write_hdf5(path, {{1U << 30, 1, 1U << 30}, {1, 1, 8}}, {});
  expect_refused(path, "cannot hold");
  expect_refused(folder.write("a.h5", counting_pairs(0, 1000)), "not an HDF5 file");
  std::string content = read_file(write({{2, 1, 8}}), 1 << 20);
  content.replace(content.find("data"), 4, "date");
  expect_refused(folder.write("a.h5", content), "no dataset \"data\"");
}

TEST_F(Hdf5, ACutFileSaysSo) {
  const std::string content = read_file(write({{4, 1, 2000}, {1, 1, 2000}, kBitshuffle}), 1 << 20);
  for (const size_t size : {size_t{8}, size_t{40}, size_t{900}, content.size() - 1})
    EXPECT_THAT(failure_of(content.substr(0, size)), HasSubstr("cut short")) << size;
}

TEST_F(Hdf5, ADamagedChunkIsNamed) {
  for (const auto& [filter, type] :
       {std::pair(kBitshuffle, "f4"), std::pair(kBitshuffle, ">f4"), std::pair(kGzip, "f4")}) {
    const std::string content =
        read_file(write({{1, 1, 4000}, {1, 1, 4000}, filter, type, 1024}), 1 << 20);
    std::string damaged = content;
    damaged.replace(content.size() - 2000, 1000, 1000, '\xff');
    EXPECT_THAT(failure_of(damaged), HasSubstr("damaged"));
  }
}

TEST_F(Hdf5, NoDamageToAChunkCrashes) {
  const std::string content =
      read_file(write({{1, 1, 203}, {1, 1, 203}, kBitshuffle, "f4", 256}), 1 << 20);
  const std::string chunk = bitshuffled(bytes_of(values), 4, 256);
  const size_t start = content.find(chunk);
  ASSERT_NE(start, std::string::npos);
  int refused = 0;
  for (size_t i = 0; i < chunk.size(); ++i) {
    std::string damaged = content;
    damaged[start + i] = static_cast<char>(damaged[start + i] ^ 1 << i % 8);
    refused += failure_of(damaged).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 28);  // The header and the lengths, at least.
}

}  // namespace
}  // namespace chirpgrid
