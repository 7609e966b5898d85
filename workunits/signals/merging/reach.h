// How far in frequency a signal could find a match. A filterbank's unit is a megahertz wide and may
// hold thousands of tones, too many to try each against each.

#pragma once

#include <vector>

#include "workunits/signals/hit.h"

namespace chirpgrid {

struct MatchReach {
  double low_hz = 0;
  double high_hz = 0;

  [[nodiscard]] bool meets(const MatchReach& other) const {
    return low_hz <= other.high_hz && other.low_hz <= high_hz;
  }
};

// It encloses all the hits of both.
TimeSpan time_of_all(const std::vector<Hits>& these, const std::vector<Hits>& those);

// Two signals that lie within `time` can match only if their reaches meet. That of anything but a
// lasting tone has no end, since bursts and clicks match by their timing.
MatchReach match_reach(const Hits& signal, TimeSpan time);

}  // namespace chirpgrid
