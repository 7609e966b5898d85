#include "client/search/memory_budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "workunits/intake/input_walk.h"

namespace chirpgrid {
namespace {

// The program, the queue and the catalogue take up to 300 MiB of a GiB. The split and the devices
// share the rest, however many devices and cores there are.
constexpr int kSharedMebibytes = 700;
constexpr int kLeastSplitMebibytes = 300;
constexpr int kMostSplitMebibytes = 500;
constexpr int kMebibytesACpuThread = 13;   // As measured.
constexpr int kMebibytesALoadedUnit = 40;  // Its samples in float64, and a pair's spectra.

}  // namespace

MemoryBudget voltage_budget(std::vector<Device>& devices) {
  const auto gpus = static_cast<int>(std::ranges::count_if(devices, &Device::is_gpu));
  int left =
      kSharedMebibytes - kMebibytesALoadedUnit * std::min(kThreadsForAGpu * gpus, kMostLoadedUnits);
  for (Device& device : devices) {
    const int most = std::max((left - kLeastSplitMebibytes) / kMebibytesACpuThread, 1);
    if (device.threads > static_cast<unsigned>(most)) {
      device.threads = most;
      tell("gpuclient", fmt::format("the search takes {} threads, to stay under 1 GiB", most));
    }
    left -= kMebibytesACpuThread * static_cast<int>(device.threads);
  }
  const int split = std::clamp(left, kLeastSplitMebibytes, kMostSplitMebibytes);
  // The spare has the memory that the GPUs had.
  return {.pool = {},
          .split_bytes = int64_t{split} << 20,
          .spare_threads = static_cast<unsigned>((kSharedMebibytes - split) / kMebibytesACpuThread),
          .units_between_trims = 8};
}

// A GPU screens such a unit in less time than it takes to send, confirm or check it, so many are
// under way at once. The queue holds what is read while CUDA starts. Trimming stalls every thread,
// and the pages must then be faulted in again.
MemoryBudget filterbank_budget() {
  return {.pool = {.queued_units = 256,
                   .queued_bytes = size_t{512} << 20,
                   .loaded_units = 16,
                   .threads_for_a_gpu = 16,
                   .threads_for_the_cpu = 4,
                   .lanes = kMostLanes},
          .split_bytes = int64_t{640} << 20,
          .spare_threads = 32,
          .units_between_trims = 512};
}

}  // namespace chirpgrid
