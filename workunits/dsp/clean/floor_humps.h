// Tells wide signals that last from the shape that a receiver gives to the noise. Both raise the
// floor, and flattening turns both down, but only a signal is reported and hides a weak tone.

#pragma once

#include <vector>

#include "workunits/dsp/clean/excision.h"

namespace chirpgrid::clean {

// `shape` is the floor over its usual level, at even steps in the order of an FFT's bins. A hump
// that wraps round the band gives a patch at each end.
std::vector<Patch> floor_humps(const Band& band, std::vector<float> shape, BlindMap& blind);

}  // namespace chirpgrid::clean
