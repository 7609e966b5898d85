#include "workunits/tones/filterbank/noise/cells.h"

#include <cmath>

#include "workunits/dsp/vectors.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr float kHighestPower = 1e19F;  // Its square is still a float.

// Adds neighbouring lanes of both vectors, into the first.
[[gnu::always_inline]] inline void add_pairs(Floats& a, const Floats& b) {
  a = __builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14) +
      __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15);
}

// Total i is the sum of the lanes of vector i, times the scale. It spoils the vectors.
[[gnu::always_inline]] inline void add_across(Floats* eight, float scale, float* totals) {
  for (int i = 0; i < kLanes; i += 2) add_pairs(eight[i], eight[i + 1]);
  add_pairs(eight[0], eight[2]);
  add_pairs(eight[4], eight[6]);
  *as_vectors(totals) = (__builtin_shufflevector(eight[0], eight[4], 0, 1, 2, 3, 8, 9, 10, 11) +
                         __builtin_shufflevector(eight[0], eight[4], 4, 5, 6, 7, 12, 13, 14, 15)) *
                        scale;
}

// The mean of a cell with a power that equals `dead` comes out NaN.
CHIRPGRID_WIDE_VECTORS void measure_whole_cells(const float* powers, int cells, float dead,
                                                float* means, float* variances) {
  for (int first = 0; first + kLanes <= cells; first += kLanes) {
    Floats sums[kLanes];
    Floats squares[kLanes];
    for (int i = 0; i < kLanes; ++i, powers += kCellBins) {
      const Floats low = *as_vectors(powers);
      const Floats middle = *as_vectors(powers + kVarianceLag);
      const Floats high = *as_vectors(powers + kLanes);
      sums[i] = ((low == dead) | (high == dead)) ? Floats{} + NAN : low + high;
      squares[i] = (low - middle) * (low - middle) + (high - middle) * (high - middle);
    }
    add_across(sums, 1.0F / kCellBins, means + first);
    add_across(squares, 0.5F / kCellBins, variances + first);
  }
}

void blank_dead_powers(std::span<float> cell, DeadPowers dead) {
  const bool is_constant =
      cell[0] <= dead.highest_constant && std::ranges::count(cell, cell[0]) == std::ssize(cell);
  for (float& power : cell) {
    const bool is_dead = is_constant || !std::isfinite(power) || (dead.zeros && power == 0);
    power = is_dead ? NAN : std::clamp(power, -kHighestPower, kHighestPower);
  }
}

}  // namespace

void Cells::resize(const Powers& powers) {
  for (Grid<float>* grid : {&counts, &means, &variances}) {
    grid->resize(powers.rows(), powers.cells());
  }
}

void measure_new_row(Powers& powers, int row, DeadPowers dead, Cells& cells) {
  const int count = powers.cells();
  float* means = cells.means[row];
  float* variances = cells.variances[row];
  measure_whole_cells(powers[row], count, dead.zeros ? 0 : NAN, means, variances);
  std::fill(means + count - count % kLanes, means + count, NAN);
  std::fill_n(cells.counts[row], count, kCellBins);
  for (int cell = 0; cell < count; ++cell) {
    if (std::abs(means[cell]) < INFINITY && variances[cell] > 0 && variances[cell] < INFINITY) {
      continue;
    }
    blank_dead_powers({powers[row] + cell * kCellBins, kCellBins}, dead);
    measure_cell(powers, row, cell, cells);
  }
}

void measure_cell(const Powers& powers, int row, int cell, Cells& cells) {
  const float* values = powers[row] + cell * kCellBins;
  double sum = 0;
  double squares = 0;
  int count = 0;
  int pairs = 0;
  for (int bin = 0; bin < kCellBins; ++bin) {
    if (std::isnan(values[bin])) continue;
    sum += values[bin];
    ++count;
    if (bin < kVarianceLag || std::isnan(values[bin - kVarianceLag])) continue;
    squares += std::pow(double{values[bin]} - values[bin - kVarianceLag], 2);
    ++pairs;
  }
  cells.counts[row][cell] = static_cast<float>(count);
  cells.means[row][cell] = count > 0 ? static_cast<float>(sum / count) : NAN;
  cells.variances[row][cell] = pairs > 0 ? static_cast<float>(squares / (2 * pairs)) : NAN;
}

}  // namespace chirpgrid::tones::filterbank
