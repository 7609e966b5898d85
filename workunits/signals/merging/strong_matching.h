// What belongs to a signal that cleaning has measured and taken out.

#pragma once

#include "workunits/signals/merging/matching.h"

namespace chirpgrid {

// How badly another signal fits a strong one, if it is a piece of it or what cleaning left of it.
std::optional<double> strong_signal_cost(const Hits& strong, const Hits& other);

// Whether the search has seen a strong signal where it was faint, and tells its drift far better.
bool tells_more(const Hit& faint, const Hit& strong);

}  // namespace chirpgrid
