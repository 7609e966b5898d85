// Filterbank files, for tests.

#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace chirpgrid {

using HeaderValue = std::variant<std::monostate, int8_t, int32_t, int64_t, double, std::string>;
using FilterbankKeys = std::map<std::string, HeaderValue>;

// The usual keys: one IF of floats, in channels that fall by 2 Hz from 1500 MHz, 0.5 s apart, from
// noon on 2023-02-25. A change to std::monostate removes its key.
FilterbankKeys filterbank_keys(const FilterbankKeys& changes);

std::string sigproc_string(std::string_view text);
// `more` goes in after the keys.
std::string sigproc_header(const FilterbankKeys& changes, std::string_view more = "");

// Written bit by bit from the format's description. Without `block_bytes`, it has no LZ4 and blocks
// of the default size.
std::string bitshuffled(std::string_view plain, size_t element_bytes, size_t block_bytes);

struct Hdf5Recipe {
  enum class Filter : uint8_t { kNone, kGzip, kBitshuffle, kBitshuffleWithoutLz4, kUnknown };

  std::vector<uint64_t> shape;
  std::vector<uint64_t> chunk = {};  // Empty for contiguous data.
  Filter filter = Filter::kNone;
  std::string type = "f4";  // As NumPy writes it: f4, f8, u1, i2, i8, or >f4.
  size_t block_bytes = 8192;
  FilterbankKeys changes = {};
};

// With no values, the data are never written.
void write_hdf5(const std::filesystem::path& path, const Hdf5Recipe& recipe,
                const std::vector<float>& values);

}  // namespace chirpgrid
