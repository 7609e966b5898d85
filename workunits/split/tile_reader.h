#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/dsp/filters/part_rows.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid {

// Reads overlapping ranges of a stream, cut into rows of equal length.
class TileReader {
 public:
  // The reader must outlive this.
  TileReader(StreamReader& reader, int64_t stream_samples, int64_t columns)
      : reader_(reader), stream_samples_(stream_samples), columns_(columns) {}

  // Samples past the stream's end are zero. The range starts where the last call said, and the
  // first at 0. `next_first` lies within it. All three are multiples of the columns. Throws
  // InputError if the stream ends early.
  void read(SampleRange range, int64_t next_first, PartRows& rows);

 private:
  void read_row(int64_t first, float* real, float* imag);

  StreamReader& reader_;
  int64_t stream_samples_;
  int64_t columns_;
  std::span<const std::complex<float>> unused_;  // Of the reader's last block.
  std::vector<float> kept_;                      // The rows that the next range starts with.
};

}  // namespace chirpgrid
