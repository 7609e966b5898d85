// What the level does in single rows, beyond their gains: slopes that change, and wide signals that
// come, go or move.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

// The factor by which some cells of a row are above Noise's mean.
struct Lift {
  int row = 0;
  int first_cell = 0;
  std::vector<float> factors;
};

// Nearly always there are none. Where a level changes within a few cells, those are counted as
// blinded, since a smeared tone would be taken for part of it.
std::vector<Lift> measure_lifts(Window& window);

// Divides the powers by them, and blanks the cells where they bend too sharply to be followed.
void undo_lifts(const std::vector<Lift>& lifts, Window& window);

}  // namespace chirpgrid::tones::filterbank
