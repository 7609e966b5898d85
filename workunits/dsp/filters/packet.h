#pragma once

#include <array>
#include <cstdint>

namespace chirpgrid {

inline constexpr int kPacketFrames = 32;

// Consecutive samples of one band, as they wait between the filter bank and their unit.
struct Packet {
  float scale = 0;  // Of the parts. It is 0 where the stream was masked.
  std::array<int16_t, size_t{2} * kPacketFrames> parts{};
};

}  // namespace chirpgrid
