// The strong signals that cleaning took out of a unit, as hits, and how they meet the search's.

#pragma once

#include <vector>

#include "workunits/signals/searched_unit.h"

namespace chirpgrid {

// One set of hits for each signal, the most evident first. `first_index` is that of the cleaning's
// first detection.
std::vector<Hits> strong_hits(const SearchedUnit& unit, uint32_t first_index);

// Adds the strong signals to those that the search found. A strong one takes in what the search
// found of its remains, and the other pieces of its own track.
void add_strong_signals(std::vector<Hits> strong, std::vector<Hits>& signals);

}  // namespace chirpgrid
