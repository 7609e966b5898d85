// From one unit's detections to its signals. docs/signals.md gives the rules.

#pragma once

#include <vector>

#include "workunits/signals/hit.h"

namespace chirpgrid {

// Puts each hit in exactly one signal, and gives it its role there. The most evident signal comes
// first. So does, in each, the most evident of its own hits; its side effects come last.
std::vector<Hits> merge_hits(Hits hits, double band_hz);

// The same for the paths of the tone search, which have lost their skirts already.
std::vector<Hits> merge_paths(Hits paths);

}  // namespace chirpgrid
