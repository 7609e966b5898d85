// What the level does in single rows, beyond their gains: slopes that change, and wide signals that
// come, go or move.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// Sets the window's ambient levels, and its lifts. Nearly always there are none.
void measure_lifts(Window& window);

// Divides the powers by them, and blanks the cells where the level bends too sharply to be
// followed.
void undo_lifts(Window& window);

// What is left of modulation is rougher than noise, and would pass the thresholds more often. This
// turns it down in the turbulent cells. The noise's scatter must not be measured after it.
void damp_turbulence(Window& window);

}  // namespace chirpgrid::tones::filterbank
