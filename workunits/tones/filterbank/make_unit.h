// The steps that make one unit of a filterbank, in their order.

#pragma once

#include <optional>

#include "workunits/split/split.h"
#include "workunits/tones/filterbank/layout.h"
#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// What the window held before does not matter. There is no unit if it holds no noise at all.
std::optional<SplitUnit> make_unit(const SpectraSource& source, const SpectraLayout& layout,
                                   UnitCut cut, Window& window);

}  // namespace chirpgrid::tones::filterbank
