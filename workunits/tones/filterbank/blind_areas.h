// Keeps count of where a weak tone would have been missed.

#pragma once

#include <vector>

#include "workunits/tones/filterbank/powers.h"

namespace chirpgrid::tones::filterbank {

struct BlindBox {
  BinRange bins;
  int first_row = 0;
  int end_row = 0;

  [[nodiscard]] int64_t area() const { return int64_t{bins.count()} * (end_row - first_row); }
};

class BlindAreas {
 public:
  // Only what lies in `counted` is kept.
  BlindAreas(int rows, BinRange counted) : counted_(counted), rows_(rows) {}

  void add(int row, BinRange bins);
  void add(const BlindAreas& other);

  [[nodiscard]] double share() const;
  // The largest, without specks.
  [[nodiscard]] std::vector<BlindBox> boxes() const;

 private:
  [[nodiscard]] std::vector<BinRange> joined(int row) const;

  BinRange counted_;
  std::vector<std::vector<BinRange>> rows_;
};

}  // namespace chirpgrid::tones::filterbank
