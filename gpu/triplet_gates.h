// The triplet test of both engines. A triplet needs lows as well as highs, so a looser threshold
// alone could destroy one. Instead there are two gates, and a power between them may be either.

#pragma once

#include <cstdint>

#include "gpu/margins.h"

namespace chirpgrid {

struct TripletGates {
  float high_from;
  float low_under;

  // Powers between the gates count as neither, so that what passes surely is a triplet.
  [[nodiscard]] CHIRPGRID_HOST_DEVICE TripletGates strict() const { return {low_under, high_from}; }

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

// No triplet fails these. `largest` is in units of the chunk's mean, and `error` its series_error.
CHIRPGRID_HOST_DEVICE inline TripletGates loose_triplet_gates(float threshold, float least_share,
                                                              Interval largest, float mean,
                                                              float error) {
  return {series_sum_gate(std::fmax(threshold, least_share * largest.low), 1, error) * mean,
          series_sum_certainty(std::fmax(threshold, least_share * largest.high), 1, error) * mean};
}

}  // namespace chirpgrid
