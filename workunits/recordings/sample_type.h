// How one sample is stored, and its conversion to floats.

#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid::recordings {

struct SampleType {
  enum class Number : char { kSigned = 'i', kUnsigned = 'u', kFloat = 'f' };

  bool is_complex = true;
  Number number = Number::kSigned;
  int bits = 8;  // Of one part. With 4, the real part is a byte's high half.
  bool big_endian = false;

  [[nodiscard]] int64_t size_bytes() const { return (is_complex ? 2 : 1) * bits / 8; }
  // In SigMF's words, stretched to ci4, ci24_le and cf16_le.
  [[nodiscard]] std::string name() const;
  friend bool operator==(const SampleType&, const SampleType&) = default;
};

// SigMF's datatypes, such as ci16_le.
std::optional<SampleType> sigmf_sample_type(std::string_view name);

// Converts samples that start `stride_bytes` apart. Integers are divided by 2^(bits - 1), and
// unsigned ones then lose 1.
void convert_samples(SampleType type, const char* bytes, int64_t stride_bytes,
                     std::span<std::complex<float>> samples);

// Tells from the samples themselves whether they are of the type that a file claims.
//
// A receiver's values gather about zero. Each wrong reading leaves a mark of its own:
//
//   right           signedness wrong     byte order wrong     floats as integers
//      .#.          #.           .#                              .#      .#
//    .#####.        ###.       .###      ##############       ..###   ..###
//   -1  0  +1       -1    0     +1       -1    0     +1       -1     0     +1
//
// A strong or clipped signal also lies near the ends of the range. But it passes through the middle
// on its way between them, and clipping piles it on the last code alone, so it is told apart.

struct TypeDoubt {
  std::optional<SampleType> likely_type;  // Nothing if no type fits.
};

// Each piece is some hundreds of consecutive samples, starts on a sample, and is not constant.
// There is no doubt where the evidence is weak.
std::optional<TypeDoubt> doubt_sample_type(const std::vector<std::string>& pieces, SampleType type);

}  // namespace chirpgrid::recordings
