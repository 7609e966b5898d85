#include "workunits/tones/filterbank/noise/lifts.h"

#include <numeric>
#include <utility>

#include "workunits/dsp/wide_vectors.h"
#include "workunits/tones/filterbank/noise/pieces.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr double kLeniencySigmas = 1.5;  // So that a weak tone is never taken for a lift.
constexpr int kShortPieceCells = 16;
constexpr float kTurbulentSigmas = 4;
constexpr int kTurbulentRows = 2;  // It is there before and after it shows.
constexpr int kTurbulentCells = 2;
constexpr float kTurbulentDamping = 0.8F;
constexpr float kSharpBendSigmas = 2.5;
constexpr float kSteepestLogStep = 0.7F;
constexpr float kLeastFactor = 1e-3F;
constexpr int kAmbientPoints = 16;  // Either way, and at most this many cells apart.
constexpr float kSteepHumpFactor = 1.1F;
constexpr float kSteepHumpSigmas = 0.5;  // From one cell to the next.

// The cells' means over their levels, less 1.
CHIRPGRID_WIDE_VECTORS void fill_with_misses(const Window& window, int row, int first,
                                             WeightedCurve& curve) {
  const Noise& noise = window.noise;
  const float* means = window.cells.means[row] + first;
  const float* counts = window.cells.counts[row] + first;
  const float* levels = &noise.cell_levels[first];
  const float* scatters = &noise.cell_scatters[first];
  const float gain = noise.gains[row];
  const auto weight = static_cast<float>(kCellBins / noise.variance_of_sum(kCellBins) /
                                         std::pow(noise.row_scatters[row], 2));
  float* __restrict values = curve.values.data();
  float* __restrict weights = curve.weights.data();
  const int count = curve.size();
  for (int i = 0; i < count; ++i) {
    const float miss = means[i] / (levels[i] * gain) - 1;
    values[i] = counts[i] > 0 ? miss : 0;
    weights[i] = counts[i] * weight / (scatters[i] * scatters[i]);
  }
}

std::vector<float> ambient_levels_of(const std::vector<float>& levels) {
  const auto cells = static_cast<int>(levels.size());
  std::vector<float> ambient = levels;
  if (cells < kLeastCellsForHumps) return ambient;
  const int step = std::min(cells / (2 * kAmbientPoints), kAmbientPoints);
  float below = levels[0];
  for (int first = 0; first < cells; first += 2 * step) {
    const int end = std::min(first + 2 * step, cells);
    const float above = median_around(levels, std::min(end, cells - 1), kAmbientPoints, step);
    for (int cell = first; cell < end; ++cell)
      ambient[cell] = std::min(levels[cell], std::max(below, above));
    below = above;
  }
  return ambient;
}

void start_lifts(Window& window) {
  Lifts& lifts = window.lifts;
  if (std::exchange(lifts.any, true)) return;
  lifts.factors.resize(window.powers.rows(), window.powers.cells());
  lifts.factors.fill(1);
  lifts.is_turbulent.resize(window.powers.rows(), window.powers.cells());
  lifts.is_turbulent.fill(0);
}

void mark_turbulent(BinRange rows, BinRange cells, Window& window) {
  start_lifts(window);
  rows = rows.within({0, window.powers.rows()});
  cells = cells.within({0, window.powers.cells()});
  for (int row = rows.first; row < rows.end; ++row) {
    std::fill_n(window.lifts.is_turbulent[row] + cells.first, cells.count(), 1);
  }
}

// The levels cannot follow the sides of a narrow hump well enough.
void mark_steep_humps(Window& window) {
  const Noise& noise = window.noise;
  for (int cell = 1; cell + 1 < window.powers.cells(); ++cell) {
    if (window.steady_factor(cell) < kSteepHumpFactor) continue;
    const float step =
        std::abs(std::log(noise.cell_levels[cell + 1] / noise.cell_levels[cell - 1])) / 2;
    if (step > kSteepHumpSigmas * noise.cell_scatters[cell]) {
      mark_turbulent({0, window.powers.rows()},
                     {cell - kTurbulentCells, cell + kTurbulentCells + 1}, window);
    }
  }
}

void fit_lifts(int row, int first, WeightedCurve& logs, Window& window) {
  fill_with_misses(window, row, first, logs);
  for (int i = 0; i < logs.size(); ++i) {
    if (logs.weights[i] == 0) continue;
    logs.values[i] = std::log(std::max(1 + logs.values[i], kLeastFactor)) +
                     std::min(0.5F / logs.weights[i], 0.1F);
  }
  for (const Piece& piece : fit_pieces(logs, true)) {
    float most = 0;
    for (int i = piece.first; i < piece.end && !piece.is_zero(); ++i) {
      const float log_factor = std::clamp(static_cast<float>(piece.at(i)), -20.0F, 40.0F);
      window.lifts.factors[row][first + i] = std::exp(log_factor);
      most = std::max(most, std::abs(log_factor) * std::sqrt(logs.weights[i]));
    }
    // A fit leaves what is not significant in one row, and a path would add that up.
    if (piece.end - piece.first <= kShortPieceCells && most > kTurbulentSigmas) {
      mark_turbulent({row - kTurbulentRows, row + kTurbulentRows + 1},
                     {first + piece.first - kTurbulentCells, first + piece.end + kTurbulentCells},
                     window);
    }
  }
}

bool is_disturbed(const Window& window, int first, WeightedCurve& misses) {
  // A cell's mean is skewed, if it has few degrees of freedom.
  const double sigmas = 5 + kLeniencySigmas;
  const double leniency =
      kLeniencySigmas + skewed_sigmas(sigmas, window.noise.shape_of_sum(kCellBins)) - sigmas;
  for (int row = 0; row < window.powers.rows(); ++row) {
    fill_with_misses(window, row, first, misses);
    if (!is_noise_about_zero(misses, 0, misses.size(), leniency)) return true;
  }
  return false;
}

// Where many rows are turbulent, the levels themselves are ragged.
void take_own_means_where_turbulent(Window& window) {
  Lifts& lifts = window.lifts;
  const int rows = window.powers.rows();
  std::vector<int> turbulent_rows(window.powers.cells());
  for (int row = 0; row < rows; ++row) {
    std::transform(turbulent_rows.begin(), turbulent_rows.end(), lifts.is_turbulent[row],
                   turbulent_rows.begin(), std::plus());
  }
  for (int cell = 0; cell < window.powers.cells(); ++cell) {
    for (int row = 0; row < rows && turbulent_rows[cell] > 0; ++row) {
      if (2 * turbulent_rows[cell] >= rows) lifts.is_turbulent[row][cell] = 1;
      if (lifts.is_turbulent[row][cell] == 0 || window.cells.counts[row][cell] < kCellBins / 4.0)
        continue;
      const float level = window.noise.gains[row] * window.noise.cell_levels[cell];
      lifts.factors[row][cell] = std::max(window.cells.means[row][cell] / level, kLeastFactor);
    }
  }
}

// Within the cell, the logarithm of the lift follows the parabola through its neighbours'.
void undo_lift(int row, int cell, Window& window) {
  const Noise& noise = window.noise;
  const float* factors = window.lifts.factors[row];
  const bool is_turbulent = window.lifts.is_turbulent[row][cell] != 0;
  // The levels' own shape within a turbulent cell is no better than the lift's.
  const bool replaces_level = is_turbulent && !noise.follows_single_bins;
  const auto log_rise_to = [&](int other) {
    if (other < 0 || other >= window.powers.cells() || window.cells.counts[row][other] == 0)
      return NAN;
    return std::log(factors[other] / factors[cell] *
                    (replaces_level ? noise.cell_levels[other] / noise.cell_levels[cell] : 1));
  };
  float below = log_rise_to(cell - 1);
  float above = log_rise_to(cell + 1);
  if (std::isnan(below)) below = std::isnan(above) ? 0 : -above;
  if (std::isnan(above)) above = -below;

  const BinRange bins{cell * kCellBins, (cell + 1) * kCellBins};
  const bool is_too_sharp =
      std::abs(below + above) > kSharpBendSigmas * noise.scatter_at(row, cell) ||
      std::abs(above - below) / 2 > kSteepestLogStep;
  if (is_turbulent) window.dimmed.add(row, bins);
  if (is_too_sharp) {
    window.blind.add(row, bins);
    return window.powers.blank(row, bins);
  }

  std::array<float, kCellBins> shape{};
  for (int i = 0; i < kCellBins; ++i) {
    const float away = (static_cast<float>(i) + 0.5F) / kCellBins - 0.5F;
    const float log_rise = away * (above - below + away * (above + below)) / 2;
    shape[i] = 1 + log_rise * (1 + log_rise * (0.5F + log_rise / 6));
  }
  const float scale = std::reduce(shape.begin(), shape.end()) / kCellBins / factors[cell];
  for (int i = 0; i < kCellBins; ++i) {
    const float level = replaces_level ? noise.levels[bins.first + i] / noise.cell_levels[cell] : 1;
    window.powers[row][bins.first + i] *= level * scale / shape[i];
  }
}

}  // namespace

void measure_lifts(Window& window) {
  window.ambient_levels = ambient_levels_of(window.noise.cell_levels);
  window.lifts.any = false;
  if (!window.noise.follows_single_bins) mark_steep_humps(window);
  const int64_t cells = window.powers.cells();
  const int64_t parts = (cells + kLongestPiece - 1) / kLongestPiece;
  WeightedCurve curve;
  for (int64_t part = 0; part < parts; ++part) {
    const auto first = static_cast<int>(part * cells / parts);
    curve.resize((part + 1) * cells / parts - first);
    if (!is_disturbed(window, first, curve)) continue;
    start_lifts(window);
    for (int row = 0; row < window.powers.rows(); ++row) fit_lifts(row, first, curve, window);
  }
  if (window.lifts.any) take_own_means_where_turbulent(window);
}

void undo_lifts(Window& window) {
  for (int row = 0; row < window.powers.rows(); ++row) {
    for (int cell = 0; cell < window.powers.cells(); ++cell) {
      if (window.lifts.factors[row][cell] != 1) undo_lift(row, cell, window);
    }
  }
}

void damp_turbulence(Window& window) {
  for (int row = 0; row < window.powers.rows(); ++row) {
    for (int cell = 0; cell < window.powers.cells(); ++cell) {
      if (window.lifts.is_turbulent[row][cell] == 0) continue;
      for (int bin = cell * kCellBins; bin < (cell + 1) * kCellBins; ++bin) {
        const float mean = window.noise.gains[row] * window.noise.levels[bin];
        float& power = window.powers[row][bin];
        power = mean + (power - mean) * kTurbulentDamping;
      }
    }
  }
}

}  // namespace chirpgrid::tones::filterbank
