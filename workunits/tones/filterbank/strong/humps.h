// Wide signals. The levels have already followed them, so that they disturb no path. What is left
// to do is to report them, and where they drown weak tones.

#pragma once

#include "workunits/tones/filterbank/noise/lifts.h"

namespace chirpgrid::tones::filterbank {

// It sets the window's ambient levels and gains. The lifts must not have been undone yet. Bursts
// that fill the band are reported for `own`.
void report_humps(const std::vector<Lift>& lifts, BinRange own, Window& window);

}  // namespace chirpgrid::tones::filterbank
