#include "workunits/tones/filterbank/noise/lifts.h"

#include "workunits/dsp/wide_vectors.h"
#include "workunits/tones/filterbank/noise/pieces.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr double kLeniencySigmas = 1.5;  // So that a weak tone is never taken for a lift.
constexpr int kShortPieceCells = 16;
constexpr float kTurbulentSigmas = 5;
constexpr int kTurbulentRows = 2;  // It is there before and after it shows.
constexpr float kSharpBendSigmas = 2.5;
constexpr float kLeastFactor = 1e-3F;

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

// Some cells of every row, in at least one of which the level is off.
class DisturbedCells {
 public:
  DisturbedCells(Window& window, int first, int count) : window_(window), first_(first) {
    logs_.resize(window.powers.rows());
    fitted_.resize(window.powers.rows(), count);
    turbulent_.resize(window.powers.rows(), count);
    turbulent_.fill(0);
    for (int row = 0; row < window.powers.rows(); ++row) fit_row(row);
  }

  void add_lifts(std::vector<Lift>& lifts) {
    for (int row = 0; row < fitted_.rows(); ++row) {
      Lift lift{row, first_, std::vector<float>(fitted_.columns())};
      for (int i = 0; i < fitted_.columns(); ++i) {
        const bool is_own = turbulent_[row][i] != 0 && window_.cells.counts[row][first_ + i] > 3;
        lift.factors[i] = std::exp(is_own ? logs_[row].values[i] : fitted_[row][i]);
        if (!is_own) continue;
        window_.blind.add(row, {(first_ + i) * kCellBins, (first_ + i + 1) * kCellBins});
      }
      if (std::ranges::count(lift.factors, 1) < fitted_.columns()) lifts.push_back(std::move(lift));
    }
  }

 private:
  void fit_row(int row) {
    WeightedCurve& logs = logs_[row];
    logs.resize(fitted_.columns());
    fill_with_misses(window_, row, first_, logs);
    for (int i = 0; i < logs.size(); ++i) {
      if (logs.weights[i] == 0) continue;
      logs.values[i] = std::log(std::max(1 + logs.values[i], kLeastFactor)) +
                       std::min(0.5F / logs.weights[i], 0.1F);
    }
    for (const Piece& piece : fit_pieces(logs, true)) {
      float most = 0;
      for (int i = piece.first; i < piece.end; ++i) {
        fitted_[row][i] = std::clamp(static_cast<float>(piece.at(i)), -20.0F, 40.0F);
        most = std::max(most, std::abs(fitted_[row][i]) * std::sqrt(logs.weights[i]));
      }
      if (piece.end - piece.first <= kShortPieceCells && most > kTurbulentSigmas) {
        mark_turbulent(row, piece);
      }
    }
  }

  // A fit leaves what is not significant in one row, and a path would add that up.
  void mark_turbulent(int row, const Piece& piece) {
    const BinRange cells = BinRange{piece.first - 1, piece.end + 1}.within({0, fitted_.columns()});
    for (int other = std::max(row - kTurbulentRows, 0);
         other < std::min(row + kTurbulentRows + 1, fitted_.rows()); ++other) {
      std::fill_n(turbulent_[other] + cells.first, cells.count(), 1);
    }
  }

  Window& window_;
  int first_;
  std::vector<WeightedCurve> logs_;
  Grid<float> fitted_;
  Grid<uint8_t> turbulent_;
};

// In straight lines from the middle of each cell to the next.
void undo_lift(const Lift& lift, Window& window) {
  const auto count = static_cast<int>(lift.factors.size());
  for (int i = 0; i < count; ++i) {
    const float own = lift.factors[i];
    const float below = lift.factors[std::max(i - 1, 0)];
    const float above = lift.factors[std::min(i + 1, count - 1)];
    if (own == 1 && below == 1 && above == 1) continue;
    const int cell = lift.first_cell + i;
    const BinRange bins{cell * kCellBins, (cell + 1) * kCellBins};
    const float bend = std::abs(below + above - 2 * own) / std::min({below, own, above});
    if (bend > kSharpBendSigmas * window.noise.scatter_at(lift.row, cell)) {
      window.powers.blank(lift.row, bins);
      window.blind.add(lift.row, bins);
      continue;
    }
    for (int bin = 0; bin < kCellBins; ++bin) {
      const float away = (static_cast<float>(bin) + 0.5F) / kCellBins - 0.5F;
      window.powers[lift.row][bins.first + bin] /=
          own + away * (away < 0 ? own - below : above - own);
    }
  }
}

}  // namespace

std::vector<Lift> measure_lifts(Window& window) {
  std::vector<Lift> lifts;
  const int64_t cells = window.powers.cells();
  const int64_t parts = (cells + kLongestPiece - 1) / kLongestPiece;
  WeightedCurve misses;
  for (int64_t part = 0; part < parts; ++part) {
    const auto first = static_cast<int>(part * cells / parts);
    misses.resize((part + 1) * cells / parts - first);
    // A cell's mean is skewed, if it has few degrees of freedom.
    const double sigmas = 5 + kLeniencySigmas;
    const double leniency =
        kLeniencySigmas + skewed_sigmas(sigmas, window.noise.shape_of_sum(kCellBins)) - sigmas;
    for (int row = 0; row < window.powers.rows(); ++row) {
      fill_with_misses(window, row, first, misses);
      if (is_noise_about_zero(misses, 0, misses.size(), leniency)) continue;
      DisturbedCells(window, first, misses.size()).add_lifts(lifts);
      break;
    }
  }
  return lifts;
}

void undo_lifts(const std::vector<Lift>& lifts, Window& window) {
  for (const Lift& lift : lifts) undo_lift(lift, window);
}

}  // namespace chirpgrid::tones::filterbank
