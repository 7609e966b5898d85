// Wide signals. The levels have already followed them, so that they disturb no path. What is left
// to do is to report them, and where they drown weak tones.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// It sets the window's ambient gains. The lifts must be measured, and not yet undone. Bursts
// that fill the band are reported for `own`.
void report_humps(BinRange own, Window& window);

}  // namespace chirpgrid::tones::filterbank
