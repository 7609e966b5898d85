#include "workunits/tones/filterbank/strong/humps.h"

#include <utility>

#include "workunits/tones/filterbank/noise/pieces.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr float kHumpFactor = 1.26F;  // 1 dB.
constexpr float kBlindingFactor = 2;
constexpr int kAmbientRows = 4;
constexpr int kWidestGapCells = 4;

class HumpSurvey {
 public:
  explicit HumpSurvey(Window& window)
      : window_(window), lines_(window.findings.size()), highest_(window.powers.cells(), 1) {
    for (int row = 0; row < window.powers.rows() && window.lifts.any; ++row) {
      std::transform(highest_.begin(), highest_.end(), window.lifts.factors[row], highest_.begin(),
                     std::ranges::max);
    }
  }

  void report_all() {
    BinRange run;
    for (int cell = 0; cell < window_.powers.cells(); ++cell) {
      if (highest_[cell] * window_.steady_factor(cell) < kHumpFactor) continue;
      if (run.count() > 0 && cell > run.end + std::max(kWidestGapCells, run.count() / 4)) {
        report(std::exchange(run, {}));
      }
      run = {run.count() > 0 ? run.first : cell, cell + 1};
    }
    if (run.count() > 0) report(run);
  }

 private:
  // A line's wings, or the modulation round a stronger carrier.
  [[nodiscard]] bool belongs_to_a_line(BinRange cells, double power) const {
    return std::ranges::any_of(std::span(window_.findings).first(lines_), [&](const Finding& line) {
      return std::ranges::any_of(line.stretches, [&](const Stretch& stretch) {
        const double reach =
            std::abs(stretch.course.slope) * (stretch.end_row - stretch.first_row) / 2 +
            line.width + (cells.count() / 2.0 + kWidestGapCells) * kCellBins;
        return !line.is_dc &&
               (stretch.power > power || (line.width > kCellBins && 4 * stretch.power > power)) &&
               std::abs(stretch.course.bin - (cells.middle() + 0.5) * kCellBins) < reach;
      });
    });
  }

  struct Slice {
    Excess excess;
    double moment = 0;
  };

  Slice take_slice(int row, BinRange cells) {
    Slice slice;
    for (int cell = cells.first; cell < cells.end; ++cell) {
      const float factor =
          window_.steady_factor(cell) * (window_.lifts.any ? window_.lifts.factors[row][cell] : 1);
      if (factor < kHumpFactor) continue;
      const double scatter = window_.noise.scatter_at(row, cell);
      slice.excess.add({(factor - 1.0) * kCellBins, kCellBins,
                        scatter * scatter * window_.noise.variance_of_sum(kCellBins)});
      slice.moment += (factor - 1.0) * kCellBins * ((cell + 0.5) * kCellBins - 0.5);
      if (factor >= kBlindingFactor)
        window_.blind.add(row, {cell * kCellBins, (cell + 1) * kCellBins});
    }
    return slice;
  }

  void report(BinRange cells) {
    constexpr double kOnSigmas = 4;
    Finding hump{.stretches = {}, .excess = {}, .is_broadband = true};
    std::vector<Sighting> seen;
    for (int row = 0; row < window_.powers.rows(); ++row) {
      const int margin = cells.count() / 2 + 1;
      window_.powers.keep_originals(
          row, {(cells.first - margin) * kCellBins, (cells.end + margin) * kCellBins});
      const Slice slice = take_slice(row, cells);
      if (slice.excess.sigmas() < kOnSigmas) continue;
      hump.excess.add(slice.excess);
      seen.push_back({row, slice.moment / slice.excess.sum,
                      kCellBins / 4.0 + slice.excess.bins / slice.excess.sigmas()});
    }
    if (seen.empty() || power_of(hump.excess, window_.noise) < 2 * window_.least_power) return;
    const auto rows = static_cast<double>(seen.size());
    const double power =
        hump.excess.sum / rows * window_.ambient_levels[static_cast<int>(cells.middle())];
    if (belongs_to_a_line(cells, power)) return;
    Course course = fit_course(seen);
    if (std::abs(course.slope) < 4 * course.slope_error) course.slope = 0;
    hump.width = course.slope == 0 ? cells.count() * kCellBins : hump.excess.bins / rows;
    // A tone far beyond the drift limit is as wide as it moves in a row.
    if (hump.width < 1.5 * std::abs(course.slope)) {
      hump.width = 1;
      hump.is_broadband = false;
    }
    hump.stretches.push_back({course, seen.front().row, seen.back().row + 1, power});
    window_.findings.push_back(std::move(hump));
  }

  Window& window_;
  size_t lines_;
  std::vector<float> highest_;  // Of any row's lift.
};

// A gain that steps or glides is no burst, since the rows round it have it too.
void report_bursts(BinRange own, Window& window) {
  const Noise& noise = window.noise;
  const int rows = window.powers.rows();
  window.ambient_gains = noise.gains;
  Finding bursts{.stretches = {},
                 .width = static_cast<double>(own.count()),
                 .excess = {},
                 .is_broadband = true};
  std::vector<int> raised;
  for (int row = 0; row < rows; ++row) {
    const int middle = std::clamp(row, std::min(1, rows / 2), std::max(rows - 2, rows / 2));
    const float ambient = median_around(noise.gains, middle, kAmbientRows, 1);
    if (noise.gains[row] < kBlindingFactor * ambient) continue;
    window.ambient_gains[row] = ambient;
    const double scatter = noise.scatter_at(row, own.first / kCellBins);
    bursts.excess.add({(noise.gains[row] / ambient - 1.0) * own.count(), bursts.width,
                       scatter * scatter * noise.variance_of_sum(own.count())});
    window.powers.keep_originals(row, window.powers.all_bins());
    window.blind.add(row, own);
    raised.push_back(row);
  }
  if (raised.empty() || power_of(bursts.excess, noise) < window.least_power) return;
  const Course course{(raised.front() + raised.back()) / 2.0, own.middle(), 0, own.count() / 4.0,
                      0};
  const double power = bursts.excess.sum / static_cast<double>(raised.size()) *
                       window.ambient_levels[static_cast<int>(own.middle()) / kCellBins];
  bursts.width += kCellBins;  // So that it meets the same bursts in the next unit.
  bursts.stretches.push_back({course, raised.front(), raised.back() + 1, power});
  window.findings.push_back(std::move(bursts));
}

}  // namespace

void report_humps(BinRange own, Window& window) {
  if (window.powers.cells() >= kLeastCellsForHumps) HumpSurvey(window).report_all();
  report_bursts(own, window);
}

}  // namespace chirpgrid::tones::filterbank
