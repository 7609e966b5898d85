#include "workunits/formats/unit_samples.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <array>
#include <memory>
#include <string>

#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

// Faulting 16 MiB in by small pages takes as long as decoding it. This is only advice.
void prefer_huge_pages(void* memory, size_t size_bytes) {
  constexpr size_t kHugePageBytes = 2 << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, memory, size_bytes) != nullptr) {
    madvise(memory, size_bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
}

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

}  // namespace

uint32_t bits_per_sample(v1::Samples::Encoding encoding) {
  switch (encoding) {
    case v1::Samples::SAH_2_BIT:
      return 2;
    case v1::Samples::SAH_4_BIT:
      return 4;
    case v1::Samples::SAH_8_BIT:
      return 8;
    case v1::Samples::COMPLEX_INT8:
      return 16;
    default:
      throw InputError(fmt::format("the samples' encoding, {}, is not one that this program knows",
                                   static_cast<int>(encoding)));
  }
}

void check_samples(const v1::Samples& samples) {
  const uint64_t bits = uint64_t{samples.count()} * bits_per_sample(samples.encoding());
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
    unpack_sah_samples(data, bits_per_sample(samples.encoding()), decoded);
  }
  return decoded;
}

}  // namespace chirpgrid
