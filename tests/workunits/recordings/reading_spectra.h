#pragma once

#include <random>

#include "tests/workunits/recordings/made_up_filterbanks.h"
#include "tests/workunits/recordings/reading.h"

namespace chirpgrid {

using Powers = std::vector<float>;

struct WholeFilterbank : RecordingDescription {
  explicit WholeFilterbank(const std::filesystem::path& path, const RecordingOptions& options = {})
      : recording(std::move(open_recordings(path, options).front())),
        shape(recording->description().spectra.value()) {
    RecordingDescription::operator=(recording->description());
    powers = part({0, shape.spectra}, {0, shape.channels});
  }

  [[nodiscard]] Powers part(SampleRange rows, SampleRange columns) const {
    Powers values(static_cast<size_t>(rows.count * columns.count), -1);
    recording->spectra()->read(rows, columns, values);
    return values;
  }

  // In the file's order.
  [[nodiscard]] Powers stored() const {
    Powers values = powers;
    for (auto row = values.begin(); shape.stored_falling && row != values.end();
         row += shape.channels) {
      std::reverse(row, row + shape.channels);
    }
    return values;
  }

  std::unique_ptr<Recording> recording;
  SpectraShape shape;
  Powers powers;
};

// Whole numbers from 0 to `most`, which every type can hold.
inline Powers random_powers(size_t count, unsigned most = 255) {
  std::minstd_rand random(1);
  Powers powers(count);
  for (float& power : powers) power = static_cast<float>((random() >> 8) % (most + 1));
  return powers;
}

// Any part must be the same as that part of the whole.
inline void expect_parts_to_fit(const WholeFilterbank& file) {
  std::minstd_rand random(2);
  const auto some_of = [&](int64_t size) {
    const auto first = static_cast<int64_t>(random() % size);
    return SampleRange{first, 1 + static_cast<int64_t>(random() % (size - first))};
  };
  for (int trial = 0; trial < 8; ++trial) {
    const SampleRange rows = some_of(file.shape.spectra);
    const SampleRange columns = some_of(file.shape.channels);
    Powers expected;
    for (int64_t row = rows.first; row < rows.end(); ++row) {
      const auto start = file.powers.begin() + row * file.shape.channels;
      expected.insert(expected.end(), start + columns.first, start + columns.end());
    }
    ASSERT_EQ(file.part(rows, columns), expected);
  }
}

}  // namespace chirpgrid
