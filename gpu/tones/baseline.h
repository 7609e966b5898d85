// What `gpuclient bench` sets a tone search beside.

#pragma once

#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

// For voltages it is the FFT library's time for the transforms of the tiles, and nothing else.
inline double tile_transforms(const Plan& plan) {
  return 2.0 * static_cast<double>(plan.fans().size()) * plan.rows() * plan.polarisations() *
         plan.bins() / kTileStepBins;
}

// A filterbank needs none. There it is the time to copy each value that a path takes.
inline double summed_bytes(const Plan& plan) {
  double values = 0;
  for (const Fan& fan : plan.fans()) values += 1.0 * fan.drifts * plan.trials()[fan.trial].points;
  return values * plan.rows() * sizeof(float);
}

}  // namespace chirpgrid::tones
