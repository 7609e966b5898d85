// Whether two hits, or two sets of them, are of one signal.

#pragma once

#include <optional>
#include <utility>

#include "workunits/signals/hit.h"

namespace chirpgrid {

inline constexpr double kLongestGapS = 200;  // Of silence within one signal.

// How badly two spikes fit one track: up to kStraightCost for a straight one, and more for one that
// curves or wanders. Nothing if they fit none.
inline constexpr double kStraightCost = 1;
std::optional<double> track_cost(const Hit& a, const Hit& b);

// Whether they show two tracks at one time.
bool run_side_by_side(const Hits& a, const Hits& b);

// Whether two spikes could be neighbours within a broad signal.
bool are_crowded(const Hit& a, const Hit& b);

// Whether two hits, neither of them a spike, are of the same bursts, hump or echo.
bool are_alike(const Hit& a, const Hit& b);

// How badly another signal fits a strong one, if it is a piece of it or what cleaning left of it.
std::optional<double> strong_signal_cost(const Hits& strong, const Hits& other);

// Whether the search has seen a strong signal where it was faint, and tells its drift far better.
bool tells_more(const Hit& faint, const Hit& strong);

// Which signals of one unit are which of another's, as pairs of indices. Of two that fit, the
// weaker chooses its best match, so that it cannot tie two stronger ones together.
std::vector<std::pair<size_t, size_t>> match_signals(const std::vector<Hits>& these,
                                                     const std::vector<Hits>& those);

}  // namespace chirpgrid
