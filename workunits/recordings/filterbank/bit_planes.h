#pragma once

#include <cstdint>

namespace chirpgrid::recordings {

// Puts elements together from their bit planes: bit 0 of every element, then bit 1, and so on. The
// first element's bit is the lowest of a plane's first byte. `elements` is a multiple of 8.
void join_bit_planes(const char* planes, int64_t elements, int64_t element_bytes, char* joined);

}  // namespace chirpgrid::recordings
