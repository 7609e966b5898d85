// A signal's frequency over all the time in which it was seen.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

// At even steps from its first moment to its last. It is the signal's own line if it is weak and
// its hits allow that, and otherwise a curve through the most evident hit of each moment.
std::vector<Tangent> whole_track(const Signal& signal, Hits hits);

std::string track_csv(const std::vector<Tangent>& track, const SignalRow& row,
                      const std::optional<Observatory>& observatory);

}  // namespace chirpgrid
