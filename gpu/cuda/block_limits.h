#pragma once

#include <cstddef>
#include <cstdint>

namespace chirpgrid::cuda {

// Each thread of a transform holds this many points, a 32nd of the spectrum apart.
inline constexpr uint32_t kPointsPerThread = 32;

// What a card offers one block. Tests lower it to that of smaller cards.
struct BlockLimits {
  size_t shared_memory_bytes;
  uint32_t multiprocessors;
};

}  // namespace chirpgrid::cuda
