// The triplet test of both engines. A triplet needs lows as well as highs, so a looser threshold
// alone could destroy one. So a power near a threshold counts as on either side of it.

#pragma once

#include <cstdint>

#include "gpu/seti/margins.h"
#include "workunits/seti/plan/reporting_rule.h"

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

// `largest` is in units of the chunk's mean, and `error` is its series_error.
CHIRPGRID_HOST_DEVICE inline TripletTests triplet_tests(float threshold, bool keeps_strongest,
                                                        Interval largest, float mean, float error) {
  const float high_share = keeps_strongest ? static_cast<float>(kTripletHighShare) : 0;
  const float low_share = keeps_strongest ? static_cast<float>(kTripletLowShare) : 1;
  const float least = std::fmax(threshold, high_share * largest.low);
  const float most = std::fmax(threshold, high_share * largest.high);
  return {{series_sum_gate(least, 1, error) * mean,
           series_sum_certainty(low_share * most, 1, error) * mean},
          {series_sum_certainty(most, 1, error) * mean,
           series_sum_gate(low_share * least, 1, error) * mean}};
}

}  // namespace chirpgrid
