// A signal's frequency over time, from all of its hits that agree.

#pragma once

#include "workunits/signals/hit.h"

namespace chirpgrid {

struct TrackPoint {
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double frequency_error_hz = 0;
  double drift_error_hz_per_s = 0;
};

// Weighted least squares on the hits' frequencies and drifts: a line, or a parabola if a line will
// not do. It starts from the first hit, and takes each next one only if all then still agree.
TrackPoint fit_track(const Hits& hits, double at_s);

}  // namespace chirpgrid
