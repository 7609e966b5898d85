// One unit's powers with all that is known of them, as each step of cleaning gets and leaves them.

#pragma once

#include "workunits/tones/filterbank/blind_areas.h"
#include "workunits/tones/filterbank/strong/track.h"

namespace chirpgrid::tones::filterbank {

// A thread uses the same one for all its units, so that its memory is touched only once.
struct Window {
  Powers powers;
  Cells cells;
  Noise noise;
  BlindAreas blind{0, {}};
  std::vector<Finding> findings;
  double bin_hz = 0;
  double least_power = 0;  // Of a finding, as power_of gives it.

  // The level as it would be without humps and bursts, for each cell and each row.
  std::vector<float> ambient_levels;
  std::vector<float> ambient_gains;

  [[nodiscard]] Meter meter() const { return {powers, noise}; }
};

}  // namespace chirpgrid::tones::filterbank
