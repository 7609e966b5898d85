// How a search shares its memory between the split, the queue and the devices.

#pragma once

#include <cstdint>
#include <vector>

#include "client/search/device_pool.h"

namespace chirpgrid {

inline constexpr int kMostLanes = 4;
// For the split that makes units again, once the devices are done.
inline constexpr int64_t kRemakingBytes = 400 << 20;

struct MemoryBudget {
  PoolShape pool;
  int64_t split_bytes = 0;
  unsigned spare_threads = 0;  // The most for the CPU, if it takes over from the GPUs.
  // Each thread's heap keeps what it has freed, until it is trimmed.
  int64_t units_between_trims = 0;
};

// It stays under 1 GiB. It takes threads from the CPU until the devices fit, and says so.
MemoryBudget voltage_budget(std::vector<Device>& devices);

// It stays under 2 GiB, with any devices.
MemoryBudget filterbank_budget();

}  // namespace chirpgrid
