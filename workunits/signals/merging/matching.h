// Whether two hits, or two sets of them, are of one signal.

#pragma once

#include <optional>
#include <utility>

#include "workunits/signals/merging/track_fit.h"

namespace chirpgrid {

inline constexpr double kLongestGapS = 200;  // Of silence within one signal.
inline constexpr double kMatchSigmas = 4;
inline constexpr double kWanderHz =
    2;  // The search tells nothing apart within a cell about this wide.
inline constexpr double kKeyingHz = 30;  // How far from a carrier its keying makes lines.
inline constexpr double kCrowdS = 15;
inline constexpr double kLongestClickS = 0.06;
inline constexpr double kLooseCost = 3;  // Above any track's.

// It is negative if they overlap.
inline double gap_s(const Hit& a, const Hit& b) {
  return -a.span().shared_with(b.span()).length_s();
}

// Whether it is a path along a ridge, such as a scintillating line makes.
inline bool is_wide_path(const Hit& hit) {
  return hit.is_path_sum() && hit.frequency_error_hz > hit.bin_hz();
}

// Whether the hit lies on a path or its ridge, whatever drift it claims.
bool lies_along(const Hit& path, const Hit& hit);

// How badly two spikes fit one track: up to kStraightCost for a straight one, and more for one that
// curves or wanders. Nothing if they fit none.
inline constexpr double kStraightCost = 1;
std::optional<double> track_cost(const Hit& a, const Hit& b);

// Whether the hits lie on the line through this point, where that is sharp enough to tell.
bool lie_on(const TrackPoint& point, double at_s, const Hits& hits);

// In a longer spectrum, a tone that is faster than the search is smeared over many bins. Noise may
// lift one of those, where the tone itself gave no spike. `track` is at the source's time.
bool is_smear_of(const Hit& source, const TrackPoint& track, const Hit& spike);

// Whether getting from one spike to the other takes a far sharper bend than their own signals show.
// They are then two tracks that happen to pass near each other.
bool needs_sudden_bend(const Hit& a, const Hits& with_a, const Hit& b, const Hits& with_b);

// Whether they show two tracks at one time.
bool run_side_by_side(const Hits& a, const Hits& b);

// Whether two spikes could be neighbours within a broad signal.
bool are_crowded(const Hit& a, const Hit& b);

// Whether two hits, neither of them a spike, are of the same bursts, hump or echo.
bool are_alike(const Hit& a, const Hit& b);

// Which signals of one unit are which of another's, as pairs of indices. Of two that fit, the
// weaker chooses its best match, so that it cannot tie two stronger ones together.
std::vector<std::pair<size_t, size_t>> match_signals(const std::vector<Hits>& these,
                                                     const std::vector<Hits>& those);

}  // namespace chirpgrid
