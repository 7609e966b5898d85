#include "workunits/seti/exact/prepared_unit.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <numeric>
#include <span>

#include "workunits/dsp/fft.h"
#include "workunits/input_error.h"

namespace chirpgrid {
namespace {

// Less than this share of a block's power is only rounding. Normalising would blow it up into noise
// that differs between machines, and float32 could not hold it.
constexpr double kSilence = 1e-20;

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

// sums[i] = values[i] + ... + values[i + width - 1]. A window is the tail of one aligned stretch
// plus the head of the next, so nothing is subtracted and a carrier leaves no residue behind it.
void sum_windows(std::span<const double> values, size_t width, std::span<double> sums) {
  for (size_t first = 0; first + width <= values.size(); first += width) {
    const size_t heads = std::min(width, values.size() - first - width + 1);
    std::fill_n(&sums[first], width, 0.0);
    double tail = 0;
    double head = 0;
    // Each sum waits on its last addition, so the two take turns.
    for (size_t i = 1; i <= width; ++i) {
      sums[first + width - i] += tail += values[first + width - i];
      if (i < heads) sums[first + i] += head += values[first + width + i - 1];
    }
  }
}

// A window as wide as its block gives all bins one gain, which needs no transform.
void level_blocks(size_t length, std::vector<std::complex<double>>& samples) {
  for (size_t first = 0; first < samples.size(); first += length) {
    const auto block = std::span(samples).subspan(first, length);
    const double energy =
        std::transform_reduce(block.begin(), block.end(), 0.0, std::plus(),
                              [](std::complex<double> z) { return std::norm(z); });
    const double gain = energy > 0 ? std::sqrt(2 / energy) : 0;
    for (std::complex<double>& sample : block) sample *= gain;
  }
}

}  // namespace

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

void smooth_baseline(const v1::NarrowbandSearch& search,
                     std::vector<std::complex<double>>& samples) {
  const size_t length = search.smoothing_block_length();
  const size_t half = length / 2;
  const size_t width = search.smoothing_window_length();
  if (width == length) return level_blocks(length, samples);
  const double gain = 1.0 / static_cast<double>(length);
  std::vector<std::complex<double>> spectrum(length);
  std::vector<double> powers(length);  // From the most negative frequency up.
  std::vector<double> sums(length);
  std::vector<double> gains(length);
  const double tiny = 1e-290;  // Spares the loop a branch, and silence a division by 0.
  for (size_t first = 0; first < samples.size(); first += length) {
    const auto block = std::span(samples).subspan(first, length);
    fourier_transform(block, ExponentSign::kPositive, spectrum);
    for (size_t k = 0; k < half; ++k) {
      powers[k] = std::norm(spectrum[half + k]);
      powers[half + k] = std::norm(spectrum[k]);
    }
    sum_windows(powers, width, sums);
    const double silence = kSilence * std::reduce(powers.begin(), powers.end());
    // SETI@home's window does not wrap round, and lies one bin off centre.
    const std::span centred(&gains[width / 2 - 1], length - width + 1);
    for (size_t start = 0; start < centred.size(); ++start) {
      const double sum = sums[start];
      centred[start] =
          (sum > silence ? gain : 0) * std::sqrt(2 * static_cast<double>(width) / (sum + tiny));
    }
    std::fill(gains.data(), centred.data(), centred.front());
    std::fill(centred.data() + centred.size(), gains.data() + length, centred.back());
    for (size_t k = 0; k < half; ++k) {
      spectrum[half + k] *= gains[k];
      spectrum[k] *= gains[half + k];
    }
    fourier_transform(spectrum, ExponentSign::kNegative, block);
    for (std::complex<double>& sample : block) {
      if (std::norm(sample) < kSilence * gain) sample = 0;
    }
  }
}

PreparedUnit prepare_unit(v1::Unit unit) {
  PreparedUnit prepared;
  prepared.plan = make_plan(unit);
  prepared.samples = decode_samples(unit.samples());
  smooth_baseline(unit.narrowband(), prepared.samples);
  unit.mutable_samples()->clear_data();
  prepared.settings = std::move(unit);
  return prepared;
}

}  // namespace chirpgrid
