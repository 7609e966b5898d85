#pragma once

namespace chirpgrid::split {

inline constexpr int kOctetLanes = 8;
// A kernel may work on so many side by side. Its workspace has room for that on any machine.
inline constexpr int kMostOctetsAtOnce = 2;
using OctetParts = float __attribute__((vector_size(kOctetLanes * sizeof(float))));

// Eight complex values.
struct alignas(64) Octet {
  OctetParts real;
  OctetParts imag;
};

}  // namespace chirpgrid::split
