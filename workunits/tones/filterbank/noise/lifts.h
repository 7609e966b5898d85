// What the level does in single rows, beyond their gains: slopes that change, and wide signals that
// come, go or move.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// Sets the window's ambient levels, and its lifts. Nearly always there are none.
void measure_lifts(Window& window);

// Divides the powers by them, and blanks the cells where the level bends too sharply to be
// followed. Turbulent cells count as blinded, since a smeared tone is taken for part of their
// level.
void undo_lifts(Window& window);

}  // namespace chirpgrid::tones::filterbank
