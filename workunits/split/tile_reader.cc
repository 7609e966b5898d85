#include "workunits/split/tile_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "workunits/dsp/filters/kernels.h"
#include "workunits/input_error.h"

namespace chirpgrid {

void TileReader::read_row(int64_t first, float* real, float* imag) {
  const int64_t recorded = std::clamp<int64_t>(stream_samples_ - first, 0, columns_);
  for (int64_t done = 0; done < recorded;) {
    if (unused_.empty()) unused_ = reader_.next().samples;
    if (unused_.empty()) {
      throw InputError(fmt::format("the recording ends after {} of its {} samples", first + done,
                                   stream_samples_));
    }
    const int64_t count = std::min(recorded - done, std::ssize(unused_));
    split::separate_parts(unused_.first(count), real + done, imag + done);
    unused_ = unused_.subspan(count);
    done += count;
  }
  std::fill(real + recorded, real + columns_, 0);
  std::fill(imag + recorded, imag + columns_, 0);
}

void TileReader::read(SampleRange range, int64_t next_first, PartRows& rows) {
  rows.resize(range.count / columns_, columns_);
  std::ranges::copy(kept_, rows.row(0));
  for (int64_t row = std::ssize(kept_) / (2 * rows.stride()); row < rows.rows(); ++row) {
    read_row(range.first + row * columns_, rows.row(row), rows.row(row) + rows.stride());
  }
  kept_.assign(rows.row((next_first - range.first) / columns_), rows.row(rows.rows()));
}

}  // namespace chirpgrid
