// The curve that a signal follows through all its units, such as a satellite's from rise to set.

#pragma once

#include <vector>

#include "workunits/signals/catalogue.h"
#include "workunits/signals/pictures/cutout.h"

namespace chirpgrid {

struct PassTrack {
  std::vector<Tangent> tangents;  // In order of time. None if no hit shows where the signal is.
  TimeSpan span;                  // That their hits draw on.
  double half_width_hz = 0;       // How far its modulation reaches.
};

// The most evident hit of each moment, in order of time.
// Several polarisations, searches and FFT lengths measure each moment. A curve through two hits
// that are nearly at one time would bend by their noise.
Hits one_hit_at_a_time(Hits hits, const Signal& signal, double moment_s);

// The work does not grow with the signal's length.
PassTrack pass_track_of(Catalogue& catalogue, const SignalRow& row);

}  // namespace chirpgrid
