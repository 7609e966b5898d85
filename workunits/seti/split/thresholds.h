// A unit's thresholds, and whether it is searched in two stages (follow_up/follow_up.h).

#pragma once

#include "workunits/seti/split/unit_search.h"

namespace chirpgrid {

// The unit must have the least thresholds, at which each search runs wherever it ever could. Noise
// will then give `false_alarms` detections, shared evenly between the searches.
void set_thresholds(const SearchSettings& settings, double false_alarms, v1::Unit& unit);

}  // namespace chirpgrid
