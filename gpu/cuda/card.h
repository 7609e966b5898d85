// The card that a CUDA worker runs on, and the analyses that it can run there.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/cuda/block_limits.h"
#include "gpu/worker/serve.h"

namespace chirpgrid::cuda {

// CUDA sets up eight queues to the card, at 10 ms each, and more than one a stream are no use. Call
// it before anything else of CUDA's, and before other threads start.
void limit_work_queues(size_t streams);

// Makes the GPU with this UUID ("GPU-...") the current one, or the first if `uuid` is empty, and
// asks for waits that sleep. Throws DeviceError, saying what the rig's owner can do about it.
BlockLimits open_card(const std::string& uuid);
// The current card, or nothing if its compute capability is under this, such as 75.
WorkerDevice describe_card(int oldest_architecture);
// A new thread would use the first card, whichever was opened.
int card_of_this_thread();
void use_card_on_this_thread(int card);

// A stream must be able to work in this much of the card's memory, whatever the unit.
inline constexpr size_t kLeastStreamMebibytes = 64;

struct ScreenerOptions {
  size_t workspace_mebibytes = 384;
  size_t streams = 2;  // At most; each needs kLeastStreamMebibytes.
  uint32_t most_nominations = 1U << 18;
  bool plain = false;  // Use cuFFT at every length.
};

struct ScreenerFactory {
  std::string_view analysis;  // Analysis::name
  std::unique_ptr<Screener> (*open)(const ScreenerOptions& options, const BlockLimits& limits);
};

// The build writes this from those of CHIRPGRID_ANALYSES that have a folder gpu/NAME/cuda/.
const std::vector<ScreenerFactory>& all_screeners();

}  // namespace chirpgrid::cuda
