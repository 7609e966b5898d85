// A column is one byte of every plane, and makes eight elements. Its bits are transposed in squares
// of 8 x 8, and its bytes then go to their places. Vectors of 16 bytes, which every processor has,
// do this about as fast as the file can be read.

#include "workunits/recordings/filterbank/bit_planes.h"

#include <array>
#include <cstring>

namespace chirpgrid::recordings {
namespace {

using Words = uint64_t __attribute__((vector_size(16)));
using Octets = uint8_t __attribute__((vector_size(16)));

// Within each byte's place, bit j of row k changes places with bit k of row j.
template <class Row>
[[gnu::always_inline]] inline void transpose_bits(std::array<Row, 8>& rows) {
  const auto swap_corners = [&](int distance, uint64_t mask) {
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) {
      if ((k & distance) != 0) continue;
      const Row difference = ((rows[k] >> distance) ^ rows[k + distance]) & mask;
      rows[k + distance] ^= difference;
      rows[k] ^= difference << distance;
    }
  };
  swap_corners(4, 0x0f0f0f0f0f0f0f0f);
  swap_corners(2, 0x3333333333333333);
  swap_corners(1, 0x5555555555555555);
}

// Each round is a perfect shuffle, and log2(kRows) of them transpose the bytes.
template <size_t kRows, size_t kRounds = kRows>
[[gnu::always_inline]] inline void store_transposed(const std::array<Octets, kRows>& rows,
                                                    char* into) {
  if constexpr (kRounds == 1) {
    std::memcpy(into, rows.data(), sizeof rows);
  } else {
    std::array<Octets, kRows> next;
#pragma GCC unroll 32
    for (size_t i = 0; i < kRows / 2; ++i) {
      const Octets a = rows[i];
      const Octets b = rows[i + kRows / 2];
      next[2 * i] =
          __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      next[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29,
                                                14, 30, 15, 31);
    }
    store_transposed<kRows, kRounds / 2>(next, into);
  }
}

// Gives the number of columns that it has done.
template <int kBytes>
int64_t join_by_vectors(const char* planes, int64_t columns, char* joined) {
  int64_t column = 0;
  for (; column + 16 <= columns; column += 16) {
    std::array<Octets, size_t{8} * kBytes> bytes;
#pragma GCC unroll 8
    for (int byte = 0; byte < kBytes; ++byte) {
      std::array<Words, 8> rows;
      for (int k = 0; k < 8; ++k)
        std::memcpy(&rows[k], planes + (8 * byte + k) * columns + column, sizeof(Words));
      transpose_bits(rows);
      for (int j = 0; j < 8; ++j) bytes[j * kBytes + byte] = reinterpret_cast<Octets>(rows[j]);
    }
    store_transposed(bytes, joined + column * 8 * kBytes);
  }
  return column;
}

}  // namespace

void join_bit_planes(const char* planes, int64_t elements, int64_t element_bytes, char* joined) {
  const int64_t columns = elements / 8;
  int64_t column = element_bytes == 4   ? join_by_vectors<4>(planes, columns, joined)
                   : element_bytes == 2 ? join_by_vectors<2>(planes, columns, joined)
                   : element_bytes == 1 ? join_by_vectors<1>(planes, columns, joined)
                                        : 0;
  for (; column < columns; ++column) {
    for (int64_t byte = 0; byte < element_bytes; ++byte) {
      std::array<uint64_t, 8> rows{};
      for (int k = 0; k < 8; ++k)
        rows[k] = static_cast<uint8_t>(planes[(8 * byte + k) * columns + column]);
      transpose_bits(rows);
      for (int j = 0; j < 8; ++j)
        joined[(8 * column + j) * element_bytes + byte] = static_cast<char>(rows[j]);
    }
  }
}

}  // namespace chirpgrid::recordings
