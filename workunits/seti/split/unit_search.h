// From an operator's settings to those of a unit.

#pragma once

#include <compare>
#include <cstdint>
#include <map>

#include "chirpgrid/v1/result.pb.h"
#include "chirpgrid/v1/unit.pb.h"
#include "workunits/seti/split/search_settings.h"

namespace chirpgrid {

struct UnitShape {
  double rate_hz = 0;
  uint32_t samples = 0;
  uint32_t longest_fft = 0;
  double max_sweep_hz = 0;  // An FFT is not searched at drifts that sweep further while it lasts.

  friend auto operator<=>(const UnitShape&, const UnitShape&) = default;
};

// Noise will give `false_alarms` detections in such a unit, shared evenly between the searches.
v1::NarrowbandSearch make_unit_search(const SearchSettings& settings, const UnitShape& shape,
                                      double false_alarms);

// Of the searches that are switched on.
std::map<v1::Detection::Type, double> thresholds_in_use(const v1::NarrowbandSearch& search);

// A unit without its samples' data. Its bin 0, which no search looks at, is the band's lower edge.
v1::Unit make_blank_unit(const v1::NarrowbandSearch& search, uint32_t samples, double rate_hz,
                         double center_hz);

}  // namespace chirpgrid
