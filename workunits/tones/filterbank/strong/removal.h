// Takes a strong line out of the powers, and leaves as much as it can of what lies beside it.

#pragma once

#include "workunits/tones/filterbank/window.h"

namespace chirpgrid::tones::filterbank {

struct Removal {
  int first_row = 0;
  std::vector<RowBox> blanked;   // For each row from that on.
  bool had_high_skirts = false;  // The levels have followed them, and may have hidden other lines.
};

Removal remove_track(const Track& track, Window& window);

}  // namespace chirpgrid::tones::filterbank
