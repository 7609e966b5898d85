// What noise alone would give at each place in a window.

#pragma once

#include <cmath>
#include <vector>

#include "workunits/tones/filterbank/noise/cells.h"

namespace chirpgrid::tones::filterbank {

inline constexpr double kMostDegreesOfFreedom = 1e9;

// The mean is gains[row] * levels[bin]. The standard deviation is that times scatter_at.
struct Noise {
  std::vector<float> gains;
  std::vector<float> levels;  // Positive, and padded to whole cells.
  std::vector<float> inverse_levels;
  std::vector<float> cell_levels;
  std::vector<float> cell_scatters;
  std::vector<float> row_scatters;   // Nearly always 1.
  bool follows_single_bins = false;  // The levels have detail that no cell could show.
  double degrees_of_freedom = 2;
  std::vector<double> bin_correlations;  // As in tones.proto.

  [[nodiscard]] float scatter_at(int row, int cell) const {
    return row_scatters[row] * cell_scatters[cell];
  }
  [[nodiscard]] double typical_scatter() const;
  // The variance of a sum of neighbouring bins, in that of one bin.
  [[nodiscard]] double variance_of_sum(double bins) const {
    double variance = bins;
    for (size_t i = 0; i < bin_correlations.size(); ++i) {
      variance += 2 * std::max(bins - 1 - static_cast<double>(i), 0.0) * bin_correlations[i];
    }
    return variance;
  }
  // The shape of the gamma distribution of such a sum, as in NoiseSum.
  [[nodiscard]] double shape_of_sum(double bins) const {
    return degrees_of_freedom / 2 * bins * bins / variance_of_sum(bins);
  }
};

// These two give a normal value that is as unlikely as so many standard deviations of a gamma
// distribution, and the reverse. Both follow Wilson and Hilferty.
inline double normal_sigmas(double sigmas, double shape) {
  const double root = std::sqrt(shape);
  return 3 * root * (std::cbrt(std::max(1 + sigmas / root, 0.0)) - 1) + 1 / (3 * root);
}
inline double skewed_sigmas(double normal, double shape) {
  const double root = std::sqrt(shape);
  return root * (std::pow(1 + normal / (3 * root) - 1 / (9 * shape), 3) - 1);
}

// Sets all but the degrees of freedom and the correlations, and uses those if there are any. Strong
// signals hardly disturb it. Returns false if the window has no noise to measure.
bool measure_levels(const Powers& powers, const Cells& cells, Noise& noise);

// Measures the distribution of the powers about their levels, and corrects the scatters by it.
void measure_distribution(const Powers& powers, double nominal_degrees_of_freedom,
                          bool has_few_bits, Noise& noise);

}  // namespace chirpgrid::tones::filterbank
