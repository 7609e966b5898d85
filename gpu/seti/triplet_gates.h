// The triplet test of both engines. A triplet needs lows as well as highs, so a looser threshold
// alone could destroy one. So a power near a threshold counts as on either side of it.

#pragma once

#include <cstdint>

#include "gpu/seti/margins.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

struct TripletGates {
  float high_from;
  float low_under;

  // Whether `first` and `last` are the ends of a triplet in the series `y`.
  template <class Series>
  [[nodiscard]] CHIRPGRID_HOST_DEVICE bool span_triplet(const Series& y, uint32_t first,
                                                        uint32_t last) const {
    const uint32_t centre = (first + last) / 2;
    return first < last && std::fmax(y[centre], y[(first + last + 1) / 2]) >= high_from &&
           std::fmin(y[first], y[last]) >= high_from && has_low_between(y, first, centre) &&
           has_low_between(y, centre, last);
  }

  template <class Series>
  [[nodiscard]] CHIRPGRID_HOST_DEVICE bool has_low_between(const Series& y, uint32_t before,
                                                           uint32_t after) const {
    for (uint32_t i = before + 1; i < after; ++i) {
      if (y[i] < low_under) return true;
    }
    return false;
  }
};

struct TripletTests {
  TripletGates loose;   // No triplet fails these.
  TripletGates strict;  // Nothing else passes these.
};

// The plan's settings for triplets, in float32.
struct TripletScreen {
  explicit TripletScreen(const Plan& plan)
      : threshold(static_cast<float>(plan.triplet_threshold)),
        high_share(static_cast<float>(plan.rule.triplet_high_share)),
        low_share(static_cast<float>(plan.rule.triplet_low_share)),
        scores_by_chunk(plan.rule.scores_triplets_by_chunk) {}

  float threshold;
  float high_share;
  float low_share;
  bool scores_by_chunk;  // A nomination's `low` then promises a triplet, unless it is 0.
};

// `largest` is in units of the chunk's mean, and `error` is its series_error.
CHIRPGRID_HOST_DEVICE inline TripletTests triplet_tests(const TripletScreen& screen,
                                                        Interval largest, float mean, float error) {
  const float least = std::fmax(screen.threshold, screen.high_share * largest.low);
  const float most = std::fmax(screen.threshold, screen.high_share * largest.high);
  return {{series_sum_gate(least, 1, error) * mean,
           series_sum_certainty(screen.low_share * most, 1, error) * mean},
          {series_sum_certainty(most, 1, error) * mean,
           series_sum_gate(screen.low_share * least, 1, error) * mean}};
}

}  // namespace chirpgrid
