// Reads a unit's window, and gives its powers one form whatever the file's: positive on average,
// of a size that can be squared, and NaN where the file has no sky.

#pragma once

#include "workunits/tones/filterbank/layout.h"
#include "workunits/tones/filterbank/noise/cells.h"

namespace chirpgrid::tones::filterbank {

struct PowersFacts {
  bool has_few_values = false;         // As with few bits.
  std::vector<float> recorded_shares;  // Of the spectra of each row.
};

// It also measures the cells, while their powers are in the cache.
PowersFacts read_powers(const SpectraSource& source, const UnitCut& cut,
                        double nominal_degrees_of_freedom, Powers& powers, Cells& cells);

}  // namespace chirpgrid::tones::filterbank
