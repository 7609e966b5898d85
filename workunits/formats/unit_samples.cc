#include "workunits/formats/unit_samples.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string>

#include "common/huge_pages.h"
#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

double sah_level(uint32_t code, uint32_t bits) {
  constexpr std::array<double, 4> kFourLevels = {-3.335875, -1, 1, 3.335875};
  if (bits == 2) return 2.0 * code - 1;
  return bits == 4 ? kFourLevels.at(code) : code - 7.5;
}

void unpack_sah_samples(const std::string& data, uint32_t bits,
                        std::vector<std::complex<double>>& samples) {
  std::vector<std::complex<double>> values;
  for (uint32_t field = 0; field < 1U << bits; ++field) {
    values.emplace_back(sah_level(field >> bits / 2, bits),
                        sah_level(field % (1U << bits / 2), bits));
  }
  // Whole bytes are looked up, since a byte holds whole samples.
  const uint32_t per_byte = 8 / bits;
  std::vector<std::complex<double>> by_byte;
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint32_t shift = 0; shift < 8; shift += bits)
      by_byte.push_back(values[byte >> shift & ((1U << bits) - 1)]);
  }
  samples.resize(data.size() * per_byte);
  for (size_t i = 0; i < data.size(); ++i) {
    // Words are big-endian, and their lower byte holds the earlier samples.
    const size_t first = size_t{static_cast<uint8_t>(data[i ^ 1])} * per_byte;
    for (uint32_t j = 0; j < per_byte; ++j) samples[i * per_byte + j] = by_byte[first + j];
  }
}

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
      throw InputError(fmt::format("the samples' encoding, {}, is not one that this program knows",
                                   static_cast<int>(encoding)));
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

void check_samples(const v1::Samples& samples) {
  const uint64_t bits = uint64_t{samples.count()} * 2 * bits_of_part(samples.encoding());
  if (bits % 16 != 0 || samples.data().size() != bits / 8) {
    throw InputError(fmt::format("{} samples take {} bytes, but the unit has {}", samples.count(),
                                 bits / 8, samples.data().size()));
  }
}

std::vector<std::complex<double>> decode_samples(const v1::Samples& samples) {
  check_samples(samples);
  std::vector<std::complex<double>> decoded;
  decoded.reserve(samples.count());
  prefer_huge_pages(decoded.data(), samples.count() * sizeof(decoded[0]));
  const std::string& data = samples.data();
  if (samples.encoding() == v1::Samples::COMPLEX_INT8) {
    for (size_t i = 0; i < data.size(); i += 2) {
      decoded.emplace_back(static_cast<int8_t>(data[i]), static_cast<int8_t>(data[i + 1]));
    }
  } else {
    unpack_sah_samples(data, 2 * bits_of_part(samples.encoding()), decoded);
  }
  return decoded;
}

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
