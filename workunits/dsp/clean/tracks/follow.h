// Follows a carrier from one peak through all the spectra before and after it. Each spectrum is
// de-chirped along the path so far, so the carrier may drift at any rate, bend, fade or pause.

#pragma once

#include <optional>
#include <vector>

#include "workunits/dsp/clean/peaks.h"
#include "workunits/dsp/clean/tracks/path.h"

namespace chirpgrid::clean {

// The peak as the band now has it, at the drift that suits it best.
struct Foothold {
  PathPoint point;
  double drift = 0;
};
Foothold remeasure(const Band& band, const Peak& peak);
// In the peak's spectrum, but where the path leads.
Foothold foothold_on(const Band& band, const Peak& peak, const Path& path);

// In order of time. One of them is the foothold's.
std::vector<PathPoint> follow(const Band& band, const Peak& peak, const Foothold& foothold);

}  // namespace chirpgrid::clean
