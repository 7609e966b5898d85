#pragma once

#include <gmock/gmock.h>

#include <complex>
#include <string>
#include <vector>

#include "tests/support/temp_folder.h"
#include "tests/workunits/recordings/made_up_files.h"
#include "workunits/input_error.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid {

using Sample = std::complex<float>;
using Samples = std::vector<Sample>;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct WholeStream : Stream {
  Samples values;
  std::vector<SampleRange> masked;  // Joined across blocks.
};

inline WholeStream read_whole(Recording& recording, size_t index, float scale) {
  WholeStream whole{recording.description().streams.at(index), {}, {}};
  const auto reader = recording.read(index, {0, whole.samples});
  for (SampleBlock block; !(block = reader->next()).samples.empty();) {
    for (SampleRange range : block.masked) {
      range.first += std::ssize(whole.values);
      if (whole.masked.empty() || whole.masked.back().end() != range.first)
        whole.masked.push_back({range.first, 0});
      whole.masked.back().count += range.count;
    }
    for (const Sample sample : block.samples) whole.values.push_back(sample * scale);
  }
  EXPECT_EQ(std::ssize(whole.values), whole.samples);
  return whole;
}

// A file's first recording, with every sample multiplied by `scale`.
struct WholeRecording : RecordingDescription {
  explicit WholeRecording(const std::filesystem::path& path, float scale = 32768,
                          const RecordingOptions& options = {}) {
    const auto recording = std::move(open_recordings(path, options).front());
    RecordingDescription::operator=(recording->description());
    for (size_t i = 0; i < streams.size(); ++i) whole.push_back(read_whole(*recording, i, scale));
  }

  [[nodiscard]] const Samples& values() const { return whole.front().values; }
  [[nodiscard]] std::string start_text() const { return start ? format_utc(*start) : ""; }

  std::vector<WholeStream> whole;
};

// What counting_pairs holds.
inline Samples counting_samples(int first, int count) {
  Samples samples;
  for (int value = first + 1; value <= first + count; ++value) samples.emplace_back(value, -value);
  return samples;
}

inline RecordingOptions with_rate(double rate_hz) {
  RecordingOptions options;
  options.sample_rate_hz = rate_hz;
  return options;
}

inline void expect_refused(const std::filesystem::path& path, const std::string& cause,
                           const RecordingOptions& options = {}) {
  try {
    open_recordings(path, options);
    ADD_FAILURE() << "not refused: " << cause;
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), HasSubstr(cause));
    EXPECT_THAT(error.what(), HasSubstr(path.string()));
  }
}

// Cuts the file at many lengths, and changes its bytes at random. Each must be read or refused.
inline void expect_to_survive_damage(TempFolder& folder, const std::string& name,
                                     const std::string& content) {
  uint32_t state = 1;
  const auto random = [&](size_t limit) {
    return ((state = state * 1664525 + 1013904223) >> 8) % limit;
  };
  constexpr std::string_view kLetters("0199-e. \xff\0", 10);
  int read = 0;
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string damaged = trial % 4 == 0 ? content.substr(0, random(content.size())) : content;
    for (int i = 0; i < trial % 4; ++i)
      damaged[random(damaged.size())] = kLetters[random(kLetters.size())];
    try {
      const WholeRecording recording(folder.write(name, damaged), 1);
      for (const Sample sample : recording.values()) ASSERT_TRUE(std::isfinite(std::norm(sample)));
      ++read;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(read, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace chirpgrid
