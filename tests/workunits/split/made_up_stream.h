// Noise and tones whose right answers are known, for the split's tests and benchmarks.

#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "workunits/recordings/stream.h"

namespace chirpgrid {

using IqSamples = std::vector<std::complex<float>>;

struct MadeUpTone {
  double start_hz = 0;  // From the centre, at time 0.
  double drift_hz_per_s = 0;
  double power = 0;  // Noise has 1.
  double on_s = 0;
  double off_s = std::numeric_limits<double>::infinity();

  [[nodiscard]] double frequency_hz(double time_s) const {
    return start_hz + drift_hz_per_s * time_s;
  }
};

Stream made_up_stream(double rate_hz, double duration_s, double center_hz = 0);

IqSamples white_noise(int64_t count, uint64_t seed);

// A tone is there only while it lies in the band, as behind a receiver's filter.
void add_tone(const MadeUpTone& tone, double rate_hz, IqSamples& samples);

void filter_in_place(std::span<const float> taps, IqSamples& samples);

// Gives the samples, which must outlive it, in blocks of one size and over and over.
class LoopReader : public StreamReader {
 public:
  LoopReader(std::span<const std::complex<float>> samples, int64_t total, int64_t block = 65536)
      : samples_(samples), total_(total), block_(block) {}

  SampleBlock next() override;

 private:
  std::span<const std::complex<float>> samples_;
  int64_t total_;
  int64_t block_;
  int64_t done_ = 0;
};

}  // namespace chirpgrid
