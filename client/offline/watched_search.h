// A search that somebody waits for.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "gpu/searcher.h"

namespace chirpgrid {

using SearcherOpener = std::function<std::unique_ptr<Searcher>()>;

// Shows a progress bar on a terminal. If the device fails and there is an `open_cpu`, logs why and
// goes on from the last checkpoint on the CPU; otherwise throws DeviceError.
std::string search_with_fallback(const LoadedUnit& unit, std::unique_ptr<Searcher> searcher,
                                 const SearcherOpener& open_cpu);

}  // namespace chirpgrid
