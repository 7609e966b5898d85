#include "workunits/seti/synth/quantize.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <string>

namespace chirpgrid {
namespace {

struct Quantizer {
  int bits;            // For each of a sample's two parts.
  double step_sigmas;  // Between thresholds: the step that loses least, but 8 bits leave headroom.
  double efficiency;
};

Quantizer quantizer_of(v1::Samples::Encoding encoding) {
  switch (encoding) {
    case v1::Samples::SAH_2_BIT:
      return {1, 1, 2 / std::numbers::pi};
    case v1::Samples::SAH_4_BIT:
      return {2, 0.9816, 0.88};
    case v1::Samples::SAH_8_BIT:
      return {4, 0.3352, 0.99};
    case v1::Samples::COMPLEX_INT8:
      return {8, 0.125, 1};
    default:
      throw std::invalid_argument("no such encoding of samples");
  }
}

// Each part of the noise has a standard deviation of 1 / sqrt(2).
double in_steps(double part, const Quantizer& quantizer) {
  return part * std::numbers::sqrt2 / quantizer.step_sigmas;
}

uint8_t level_of(double part, const Quantizer& quantizer) {
  const double steps = in_steps(part, quantizer);
  if (quantizer.bits == 8) return static_cast<uint8_t>(std::clamp(std::lround(steps), -127L, 127L));
  const double levels = 1 << quantizer.bits;
  return static_cast<uint8_t>(std::clamp(steps + levels / 2, 0.0, levels - 1));
}

// Where SETI@home keeps a part. Its words are big-endian, the earliest sample has a word's lowest
// bits, and the real part has the upper half of a sample.
struct PartPlace {
  PartPlace(size_t part, size_t bits)
      : byte(((part ^ 1) * bits / 8) ^ 1), shift((part ^ 1) * bits % 8) {}

  size_t byte;
  size_t shift;
};

}  // namespace

v1::Samples quantize(std::span<const std::complex<double>> samples,
                     v1::Samples::Encoding encoding) {
  const Quantizer quantizer = quantizer_of(encoding);
  std::vector<uint8_t> levels;
  for (const std::complex<double> sample : samples) {
    levels.push_back(level_of(sample.real(), quantizer));
    levels.push_back(level_of(sample.imag(), quantizer));
  }
  v1::Samples packed;
  packed.set_encoding(encoding);
  packed.set_count(samples.size());
  packed.set_data(pack_levels(levels, encoding));
  return packed;
}

uint32_t bits_of_part(v1::Samples::Encoding encoding) { return quantizer_of(encoding).bits; }

std::string pack_levels(std::span<const uint8_t> levels, v1::Samples::Encoding encoding) {
  if (encoding == v1::Samples::COMPLEX_INT8) return {levels.begin(), levels.end()};
  const uint32_t bits = bits_of_part(encoding);
  std::string data(levels.size() * bits / 8, '\0');
  for (size_t part = 0; part < levels.size(); ++part) {
    const PartPlace place(part, bits);
    data[place.byte] = static_cast<char>(data[place.byte] | levels[part] << place.shift);
  }
  return data;
}

std::vector<uint8_t> unpack_levels(const v1::Samples& samples) {
  const std::string& data = samples.data();
  if (samples.encoding() == v1::Samples::COMPLEX_INT8) return {data.begin(), data.end()};
  const uint32_t bits = bits_of_part(samples.encoding());
  std::vector<uint8_t> levels(data.size() * 8 / bits);
  for (size_t part = 0; part < levels.size(); ++part) {
    const PartPlace place(part, bits);
    levels[part] = static_cast<uint8_t>(data[place.byte]) >> place.shift & ((1U << bits) - 1);
  }
  return levels;
}

double quantizing_efficiency(v1::Samples::Encoding encoding) {
  return quantizer_of(encoding).efficiency;
}

}  // namespace chirpgrid
