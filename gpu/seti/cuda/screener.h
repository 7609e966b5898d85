#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "gpu/worker/serve.h"

namespace chirpgrid::cuda {

// One pair's buffers fit in this, whatever its settings.
inline constexpr size_t kLeastLaneMebibytes = 64;

struct ScreenerOptions {
  std::string gpu_uuid;  // The first GPU if empty.
  size_t workspace_mebibytes = 384;
  size_t lanes = 2;                       // At most; each needs kLeastLaneMebibytes.
  size_t shared_memory_kibibytes = 1024;  // At most.
  uint32_t most_nominations = 1U << 18;
  bool plain = false;  // Use cuFFT at every length.
};

std::unique_ptr<WorkerDevice> open_screener(const ScreenerOptions& options);

}  // namespace chirpgrid::cuda
