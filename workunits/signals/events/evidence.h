// The odds that a scan's samples hold a faint signal on a track, or near it.
//
// Power is summed along a grid of paths round the track, as the tone search sums it. Each sum has a
// likelihood ratio: how much likelier a faint tone makes it than noise does. The odds are the mean
// of those ratios, weighted by how likely the signal is to lie on each path. In noise their mean is
// at most 1, however many paths there are. So noise gives odds over N less than once in N times,
// and the odds of several scans may be multiplied.

#pragma once

#include <optional>
#include <span>

#include "workunits/signals/events/tracks.h"

namespace chirpgrid::events {

// A scan's rows round a track. Their times count from the start of the cadence.
using Strip = std::vector<UnitRow>;

struct Odds {
  double value = 0;
  // The path that adds most to them, if any sum is raised at all.
  std::optional<Mark> path{};
  double sigmas = 0;
};

struct Evidence {
  Odds on_track;
  Odds wandering;           // Anywhere in the strip.
  double sigmas = 0;        // On the track's likeliest path.
  double usable_share = 0;  // Of the track's rows, those that are not masked.
};

// Both leave out the cells that `others` pass through. The first gives no odds of wandering, and
// takes far less time.
Evidence weigh_track(const Strip& strip, const Prediction& track, std::span<const Mark> others);
Evidence weigh_surroundings(const Strip& strip, const Prediction& track,
                            std::span<const Mark> others);

}  // namespace chirpgrid::events
