// What an engine gives for a range of trials.

#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <vector>

#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

struct Screening {
  std::vector<Nomination> nominations;  // In any order.
  std::vector<float> trace;             // The highest sum of each stripe.
};

// Drops the weakest of one trial's nominations, if they are more than a result can hold.
inline void keep_strongest(std::vector<Nomination>& nominations) {
  if (nominations.size() <= kMostPaths) return;
  std::ranges::nth_element(
      nominations, nominations.begin() + kMostPaths, {},
      [](const Nomination& one) { return std::tuple(-one.sum, one.fan, one.drift, one.point); });
  nominations.resize(kMostPaths);
}

}  // namespace chirpgrid::tones
