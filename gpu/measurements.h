// What a device tells `gpuclient bench` of its last search.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace chirpgrid {

struct StageTime {
  std::string name;
  double seconds = 0;
};

struct Measurements {
  std::string baseline_name;    // "cuFFT alone" or "FFTW alone"
  double baseline_seconds = 0;  // The library's time for the unit's transforms and nothing else.
  std::vector<StageTime> stages;
  uint64_t device_memory_bytes = 0;   // 0 for a CPU.
  double longest_launch_seconds = 0;  // No kernel took longer. 0 for a CPU.
};

}  // namespace chirpgrid
