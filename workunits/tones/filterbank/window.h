// One unit's powers with all that is known of them, as each step of cleaning gets and leaves them.

#pragma once

#include "workunits/tones/filterbank/blind_areas.h"
#include "workunits/tones/filterbank/strong/track.h"

namespace chirpgrid::tones::filterbank {

struct Lifts {
  bool any = false;     // Without any, the rest is not set.
  Grid<float> factors;  // By which each cell is above Noise's mean.
  // The level changes within a few cells, so that each cell has to be its own measure.
  Grid<uint8_t> is_turbulent;
};

// With fewer, nothing tells a hump from the band's shape.
inline constexpr int kLeastCellsForHumps = 32;

// A thread uses the same one for all its units, so that its memory is touched only once.
struct Window {
  Powers powers;
  Cells cells;
  Noise noise;
  Lifts lifts;
  BlindAreas blind{0, {}};
  BlindAreas dimmed{0, {}};  // By turbulence. A weak tone loses under 3 dB, unless it is smeared.
  std::vector<Finding> findings;
  double bin_hz = 0;
  double least_power = 0;  // Of a finding, as power_of gives it.

  // The level as it would be without humps and bursts, for each cell and each row.
  std::vector<float> ambient_levels;
  std::vector<float> ambient_gains;

  [[nodiscard]] float steady_factor(int cell) const {
    return noise.cell_levels[cell] / ambient_levels[cell];
  }
  [[nodiscard]] Meter meter() const { return {powers, noise}; }
};

}  // namespace chirpgrid::tones::filterbank
