#include "workunits/tones/filterbank/noise/leakage.h"

#include <random>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::tones::filterbank {

// An offset makes the scatter low too, but leaves the spectra's levels alike.
bool is_all_leakage(const Window& window, double nominal_degrees_of_freedom) {
  constexpr double kMostShareOfScatter = 0.5;
  constexpr double kLeastGainStep = 1.2;
  constexpr size_t kProbedCells = 255;
  const Cells& cells = window.cells;
  std::vector<float> scatters;
  const int64_t all = int64_t{cells.means.rows()} * cells.means.columns();
  for (int64_t i = 0; i < all; i += 1 + all / kProbedCells) {
    const auto row = static_cast<int>(i % cells.means.rows());
    const int64_t cell = i / cells.means.rows();
    const float scatter = std::sqrt(cells.variances[row][cell]) / cells.means[row][cell];
    if (scatter > 0) scatters.push_back(scatter);
  }
  std::vector<float> steps;
  const std::vector<float>& gains = window.noise.gains;
  for (size_t row = 1; row < gains.size(); ++row)
    steps.push_back(std::abs(std::log(gains[row] / gains[row - 1])));
  return !scatters.empty() && !steps.empty() &&
         clean::median_of(scatters) <
             kMostShareOfScatter * std::sqrt(2 / nominal_degrees_of_freedom) &&
         clean::median_of(steps) > std::log(kLeastGainStep);
}

void cover_leakage(double degrees_of_freedom, Window& window) {
  std::mt19937 random(1);
  std::gamma_distribution<float> noise(static_cast<float>(degrees_of_freedom / 2),
                                       static_cast<float>(2 / degrees_of_freedom));
  for (int row = 0; row < window.powers.rows(); ++row) {
    for (int bin = 0; bin < window.powers.bins(); ++bin) window.powers[row][bin] *= noise(random);
    for (int cell = 0; cell < window.powers.cells(); ++cell)
      measure_cell(window.powers, row, cell, window.cells);
  }
}

}  // namespace chirpgrid::tones::filterbank
