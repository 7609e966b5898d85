// A search that somebody waits for.

#pragma once

#include <functional>
#include <memory>

#include "gpu/seti/search.h"

namespace chirpgrid {

using EngineOpener = std::function<std::unique_ptr<Engine>()>;

// Shows a progress bar on a terminal. If the engine fails and there is an `open_cpu`, logs why and
// goes on from the last checkpoint on the CPU; otherwise throws DeviceError.
v1::Result search_with_fallback(const PreparedUnit& unit, std::unique_ptr<Engine> engine,
                                const EngineOpener& open_cpu);

}  // namespace chirpgrid
