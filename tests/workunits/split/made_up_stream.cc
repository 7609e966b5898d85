#include "tests/workunits/split/made_up_stream.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace chirpgrid {

Stream made_up_stream(double rate_hz, double duration_s, double center_hz) {
  return {.sample_rate_hz = rate_hz,
          .center_frequency_hz = center_hz,
          .samples = std::llround(rate_hz * duration_s)};
}

IqSamples white_noise(int64_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::normal_distribution<float> part(0, std::sqrt(0.5F));
  IqSamples samples(count);
  for (std::complex<float>& sample : samples) sample = {part(random), part(random)};
  return samples;
}

void add_tone(const MadeUpTone& tone, double rate_hz, IqSamples& samples) {
  constexpr int64_t kExactEvery = 256;
  const auto turned = [](double turns) {
    return std::polar(1.0, 2 * std::numbers::pi * (turns - std::floor(turns)));
  };
  const auto end =
      static_cast<int64_t>(std::min<double>(tone.off_s * rate_hz, std::ssize(samples)));
  const std::complex<double> bend = turned(tone.drift_hz_per_s / (rate_hz * rate_hz));
  for (auto first = static_cast<int64_t>(tone.on_s * rate_hz); first < end; first += kExactEvery) {
    const double time_s = static_cast<double>(first) / rate_hz;
    if (std::abs(tone.frequency_hz(time_s)) > rate_hz / 2) continue;
    std::complex<double> value =
        std::sqrt(tone.power) * turned(tone.frequency_hz(time_s / 2) * time_s);
    std::complex<double> step = turned(tone.frequency_hz(time_s + 0.5 / rate_hz) / rate_hz);
    for (int64_t i = first; i < std::min(first + kExactEvery, end); ++i) {
      samples[i] += std::complex<float>(value);
      value *= step;
      step *= bend;
    }
  }
}

void filter_in_place(std::span<const float> taps, IqSamples& samples) {
  for (size_t i = samples.size(); i-- > 0;) {
    std::complex<float> sum;
    for (size_t tap = 0; tap < std::min(taps.size(), i + 1); ++tap) {
      sum += taps[tap] * samples[i - tap];
    }
    samples[i] = sum;
  }
}

SampleBlock LoopReader::next() {
  const int64_t first = done_ % std::ssize(samples_);
  const int64_t count = std::min({block_, total_ - done_, std::ssize(samples_) - first});
  done_ += count;
  return {.samples = samples_.subspan(first, count), .masked = {}};
}

}  // namespace chirpgrid
