// The mean and the scatter of each cell. Nearly all later steps work on these, and not on powers.

#pragma once

#include "workunits/tones/filterbank/powers.h"

namespace chirpgrid::tones::filterbank {

inline constexpr int kVarianceLag = 4;
inline constexpr int kLeastChannels = kVarianceLag + 1;

struct Cells {
  void resize(const Powers& powers);

  Grid<float> counts;  // Of the powers that are not NaN.
  Grid<float> means;   // These two are NaN in a cell with too few.
  // From the differences of powers four bins apart, which neither a window nor a slope disturbs.
  Grid<float> variances;
};

// What a file has in place of the powers that it lacks, besides those that are not finite.
struct DeadPowers {
  bool zeros = false;
  // A whole cell of one value is dead up to this value. Above it, a signal has hit the ceiling.
  float highest_constant = 0;
};

// It first turns dead powers into NaN.
void measure_new_row(Powers& powers, int row, DeadPowers dead, Cells& cells);
void measure_cell(const Powers& powers, int row, int cell, Cells& cells);

}  // namespace chirpgrid::tones::filterbank
