// The bytes of recordings, for tests.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid {

// Little-endian.
template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Pairs of 16-bit integers: (first + 1, -first - 1), (first + 2, -first - 2) and so on.
std::string counting_pairs(int first, int count);

// `global` is more members for that object, and `captures` the content of that list.
std::string sigmf_metadata(std::string_view datatype,
                           std::string_view global = R"("core:sample_rate": 1000)",
                           std::string_view captures = "");

std::string riff_chunk(std::string_view id, std::string_view body);
std::string wav_format_chunk(int tag, int channels, uint32_t rate_hz, int bits);
std::string wav_file(std::string_view chunks);

std::string sdriq_header(uint32_t rate_hz, uint64_t center_hz, uint64_t stamp, uint32_t bits);

using GuppiCards = std::map<std::string, std::string>;

// The usual cards: two channels of 1 kHz about 1400 MHz, two polarisations, 8 bits, and the data's
// size. A change with an empty value removes its card.
std::string guppi_block(const GuppiCards& changes, std::string_view data);

// The usual keys: one channel and polarisation of 1 kHz about 1400 MHz, in pairs of 16 bits. A
// change with an empty value removes its key.
std::string dada_block(const GuppiCards& changes, std::string_view data);

struct VdifFields {
  uint32_t second = 100;
  uint32_t epoch = 40;  // The start of 2020.
  uint32_t number = 0;
  uint32_t thread = 0;
  uint32_t log2_channels = 0;
  uint32_t bits = 8;
  bool is_complex = true;
  bool is_invalid = false;
  bool is_legacy = false;
  std::array<uint32_t, 4> extension{};
};

std::string vdif_frame(const VdifFields& fields, std::string_view payload);

}  // namespace chirpgrid
