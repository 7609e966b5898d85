// The analyses that an OpenCL worker can run.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "gpu/worker/serve.h"

namespace chirpgrid::opencl {

class Device;

struct ScreenerOptions {
  // For spectra and planes. A screener takes more only if its least piece of work needs it.
  size_t workspace_bytes = 0;
  uint32_t most_nominations = 1U << 18;
};

struct ScreenerFactory {
  std::string_view analysis;  // Analysis::name
  std::unique_ptr<Screener> (*open)(Device& device, const ScreenerOptions& options);
};

// The build writes this from those of CHIRPGRID_ANALYSES that have a folder gpu/NAME/opencl/.
const std::vector<ScreenerFactory>& all_screeners();

}  // namespace chirpgrid::opencl
