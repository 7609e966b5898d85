// From paths to tones. A tone lifts every path that grazes it, so it passes the threshold in many
// cells. The paths are taken from the strongest down. Each loses, row by row, what the tones before
// it may have given it, and is a tone only if the rest still passes.

#pragma once

#include "workunits/tones/exact/path_meter.h"

namespace chirpgrid::tones {

// Fills in result.tones from result.paths.
void find_tones(const Plan& plan, PathMeter& meter, v1::ToneResult& result);

}  // namespace chirpgrid::tones
