#include "workunits/tones/filterbank/powers.h"

#include <cmath>
#include <utility>

namespace chirpgrid::tones::filterbank {

void Powers::resize(int rows, int bins) {
  bins_ = bins;
  is_kept_.resize(rows, (bins + kCellBins - 1) / kCellBins);
  is_kept_.fill(0);
  values_.resize(rows, is_kept_.columns() * kCellBins);
  originals_.clear();
}

void Powers::keep_originals(int row, BinRange bins) {
  bins = bins.within(all_bins());
  if (bins.count() == 0) return;
  for (int cell = bins.first / kCellBins; cell * kCellBins < bins.end; ++cell) {
    if (std::exchange(is_kept_[row][cell], 1) != 0) continue;
    originals_.push_back({row, cell});
    std::copy_n(&values_[row][cell * kCellBins], kCellBins, originals_.back().powers.begin());
  }
}

void Powers::blank(int row, BinRange bins) {
  bins = bins.within(all_bins());
  keep_originals(row, bins);
  std::fill_n(values_[row] + bins.first, bins.count(), NAN);
}

}  // namespace chirpgrid::tones::filterbank
