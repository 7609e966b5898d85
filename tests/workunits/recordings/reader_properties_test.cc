// Whatever a file holds, a reader gives the right samples or an InputError, in bounded memory.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <optional>

#include "tests/workunits/recordings/random_recordings.h"
#include "workunits/input_error.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid {
namespace {

constexpr std::array kContainerNames{"Wav",  "Sigmf", "SigmfArchive", "Guppi",
                                     "Dada", "Vdif",  "Sigproc"};

class ReaderProperties : public testing::TestWithParam<Container> {
 protected:
  static int64_t peak_memory_mib() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
  }

  void TearDown() override {
#ifndef __SANITIZE_ADDRESS__  // It holds on to memory that has been freed.
    EXPECT_LT(peak_memory_mib() - memory_at_start_mib, 100);
#endif
  }

  // Nothing if the file is refused.
  std::optional<StreamSamples> read_or_refuse(std::string_view bytes) {
    const std::filesystem::path path = write_recording(folder, GetParam(), bytes);
    try {
      open_recordings(path);
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::StartsWith(path.string() + ": "));
      return std::nullopt;
    }
    try {
      return read_and_check(path);
    } catch (const InputError&) {
      EXPECT_EQ(GetParam(), Container::kSigmfArchive) << "only unpacking can fail this late";
      return std::nullopt;
    }
  }

  TempFolder folder;
  int64_t memory_at_start_mib = peak_memory_mib();
};

TEST_P(ReaderProperties, WhatWasWrittenIsRead) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const RandomRecording made = random_recording(GetParam(), random);
    ASSERT_EQ(read_and_check(write_recording(folder, GetParam(), made.bytes)), made.streams)
        << "seed " << seed;
  }
}

TEST_P(ReaderProperties, ACutFileIsRefusedOrGivesTheStartOfEachStream) {
  int refused = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const RandomRecording made = random_recording(GetParam(), random);
    const auto streams = read_or_refuse(made.bytes.substr(0, random() % made.bytes.size()));
    refused += streams ? 0 : 1;
    if (!streams) continue;
    ASSERT_EQ(streams->size(), made.streams.size());
    for (size_t i = 0; i < streams->size(); ++i) {
      const auto& samples = (*streams)[i];
      auto rest = std::ranges::mismatch(samples, made.streams[i]).in1;
      // GUPPI's incomplete block stays, masked, so that it counts as unsearched.
      if (GetParam() == Container::kGuppi)
        rest = std::find_if(rest, samples.end(), [](auto sample) { return sample != 0.0F; });
      ASSERT_EQ(rest, samples.end());
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(300)));
}

TEST_P(ReaderProperties, ADamagedHeaderIsRefusedOrReadSoundly) {
  int refused = 0;
  for (int seed = 0; seed < 600; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::string bytes = random_recording(GetParam(), random).bytes;
    for (int damages = 0; damages <= seed % 3; ++damages) damage_header(bytes, random);
    ASSERT_NO_THROW(refused += read_or_refuse(bytes) ? 0 : 1);
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(10), testing::Lt(590)));
}

INSTANTIATE_TEST_SUITE_P(Each, ReaderProperties,
                         testing::Values(Container::kWav, Container::kSigmf,
                                         Container::kSigmfArchive, Container::kGuppi,
                                         Container::kDada, Container::kVdif, Container::kSigproc),
                         [](const auto& test) { return kContainerNames.at(test.index); });

// A hole takes no room, so a tar file of a few KiB can hold a petabyte of zeros.
TEST(SigmfArchive, AMemberOfEndlessHolesIsRefused) {
  TempFolder folder;
  const std::string tar = sparse_sigmf_archive(int64_t{1} << 50);
  EXPECT_THAT([&] { read_and_check(folder.write("a.sigmf", tar)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("cannot hold")));
  EXPECT_EQ(read_and_check(folder.write("a.sigmf", sparse_sigmf_archive(8192))).at(0).size(), 2048);
}

}  // namespace
}  // namespace chirpgrid
