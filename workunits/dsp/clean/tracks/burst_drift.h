// One burst fills too few spectra to show a drift, but its phase does show it.

#pragma once

#include <optional>

#include "workunits/dsp/clean/tracks/modulation.h"

namespace chirpgrid::clean {

// The straight path of the burst, if its phase keeps close to one that is not steady. The
// baseband's own path must be steady.
std::optional<Path> path_by_phase(const Baseband& baseband, Burst burst, double rate_hz);

}  // namespace chirpgrid::clean
