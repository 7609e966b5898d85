// Finds, measures and removes the strong lines of a window, the strongest first.

#pragma once

#include "workunits/tones/filterbank/strong/removal.h"

namespace chirpgrid::tones::filterbank {

class LineCleaner {
 public:
  // `most_smear` is that of the drift limit, in bins a row.
  LineCleaner(Window& window, double most_smear);

  struct Round {
    bool removed_any = false;    // The noise should then be measured again.
    bool needs_another = false;  // The levels were too far off to show all lines.
  };
  Round take_round();

 private:
  struct Removed {
    Removal removal;
    double sum_a_row = 0;
  };

  [[nodiscard]] bool is_left_by_another(const Track& track, double sum_a_row) const;

  Window& window_;
  int widest_seed_ = 0;
  std::vector<Removed> removed_;
};

}  // namespace chirpgrid::tones::filterbank
