#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "workunits/recordings/stream.h"

namespace chirpgrid {

// Reads overlapping ranges of a stream, with the real and imaginary parts apart.
class TileReader {
 public:
  // The reader must outlive this.
  TileReader(StreamReader& reader, int64_t stream_samples)
      : reader_(reader), stream_samples_(stream_samples) {}

  // Samples past the stream's end are zero. The range starts where the last call said, and the
  // first at 0. `next_first` lies within it. Throws InputError if the stream ends early.
  void read(SampleRange range, int64_t next_first, std::vector<float>& real,
            std::vector<float>& imag);

 private:
  StreamReader& reader_;
  int64_t stream_samples_;
  std::span<const std::complex<float>> unused_;  // Of the reader's last block.
  std::vector<float> kept_real_;
  std::vector<float> kept_imag_;
};

}  // namespace chirpgrid
