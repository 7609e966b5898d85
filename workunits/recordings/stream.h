// One continuous run of samples from a recording, whatever the file's format.

#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

namespace chirpgrid {

// One polarisation of one channel, between two retunes or gaps.
struct Stream {
  int channel = 0;
  int polarisation = 0;
  int segment = 0;
  double sample_rate_hz = 0;
  double center_frequency_hz = 0;  // The sky frequency of a steady value; 0 if nobody knows it.
  double start_s = 0;              // From the recording's first sample.
  int64_t samples = 0;
  // The imaginary parts are zero. Only the half of the band above the centre is sky: the half below
  // is its mirror image.
  bool real_valued = false;
  // It is a filterbank's power spectra. Its rate is then their bandwidth, and its samples are as
  // many as voltages of that band and duration would have.
  bool holds_spectra = false;

  [[nodiscard]] double duration_s() const { return static_cast<double>(samples) / sample_rate_hz; }
  [[nodiscard]] double low_hz() const {
    return center_frequency_hz - (real_valued ? 0 : sample_rate_hz / 2);
  }
  [[nodiscard]] double high_hz() const { return center_frequency_hz + sample_rate_hz / 2; }
};

struct SampleRange {
  int64_t first = 0;
  int64_t count = 0;

  [[nodiscard]] int64_t end() const { return first + count; }
  friend bool operator==(const SampleRange&, const SampleRange&) = default;
};

struct SampleBlock {
  // A tone f Hz above the centre turns as exp(+2 pi i f t). Integers are scaled to lie within
  // [-1, 1]. Floats keep the file's scale, and every part is finite and under 1e15 in size.
  std::span<const std::complex<float>> samples;
  // Stretches that hold no sky (NaN, all zero, lost), counted from the block's start, in order and
  // apart. Their samples are zero, and belong in no estimate of the noise.
  std::vector<SampleRange> masked;
};

// For one thread at a time.
class StreamReader {
 public:
  virtual ~StreamReader() = default;

  // The samples that follow, valid until the next call. A block has any length, and is empty only
  // at the end. Throws InputError if the file turns out to be cut or unreadable.
  virtual SampleBlock next() = 0;
};

}  // namespace chirpgrid
