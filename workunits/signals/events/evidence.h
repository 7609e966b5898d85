// The odds that a scan's samples hold a faint signal on a track, or near it.
//
// Power is summed along a grid of paths round the track, as the tone search sums it. Each sum has a
// likelihood ratio: how much likelier a faint tone makes it than noise does. The odds are the mean
// of those ratios, weighted by how likely the signal is to lie on each path. In noise their mean is
// 1, however many paths there are, so the odds of several scans may be multiplied.

#pragma once

#include <optional>
#include <span>

#include "workunits/signals/events/path_grid.h"

namespace chirpgrid::events {

struct TrackEvidence {
  double odds = 1;
  std::optional<Mark> path{};  // The one that adds most to them, unless all are masked.
  double sigmas = 0;           // On that path if the odds are over 1, and else on the track.
  double usable_share = 0;     // Of the track's rows, those that are not masked.
};

// One thing that interference may do, and go on doing from scan to scan: it has some strength, is
// steady in phase, merely sharp or wobbling, and keeps to the track or stays within some distance
// of it.
struct Hypothesis {
  bool wanders = false;
  double sigmas = 0;
  double prior = 0;  // Those that wander add up to 1, and so do the rest.
  double odds = 1;   // In one scan.
};

struct Surroundings {
  TrackEvidence on_track;
  std::vector<Hypothesis> hypotheses;  // Every scan has the same ones, in the same order.
  std::optional<Mark> stray;           // The likeliest path of a wanderer, if there may be one.
};

// Both leave out the cells that `others` pass through. The first takes far less time.
TrackEvidence weigh_track(const Strip& strip, const Prediction& track,
                          std::span<const Mark> others);
Surroundings weigh_surroundings(const Strip& strip, const Prediction& track,
                                std::span<const Mark> others);

}  // namespace chirpgrid::events
