#include "workunits/tones/filterbank/strong/humps.h"

#include <utility>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::tones::filterbank {
namespace {

constexpr float kHumpFactor = 1.26F;  // 1 dB.
constexpr float kBlindingFactor = 2;
constexpr int kLeastCellsForHumps = 32;  // With fewer, nothing tells a hump from the band's shape.
constexpr int kAmbientPoints = 16;       // Either way, and at most this many cells apart.
constexpr int kAmbientRows = 4;
constexpr int kWidestGapCells = 4;

// Its reach shrinks at the ends, so that it follows any steady rise or fall.
float median_around(const std::vector<float>& values, int middle, int reach, int step) {
  reach = std::min({reach, middle / step, (static_cast<int>(values.size()) - 1 - middle) / step});
  std::vector<float> near;
  for (int i = -reach; i <= reach; ++i) near.push_back(values[middle + i * step]);
  return clean::median_of(near);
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

class HumpSurvey {
 public:
  HumpSurvey(const std::vector<Lift>& lifts, Window& window)
      : window_(window),
        lines_(window.findings.size()),
        highest_(window.powers.cells(), 1),
        lifts_of_row_(window.powers.rows()) {
    for (const Lift& lift : lifts) {
      lifts_of_row_[lift.row].push_back(&lift);
      for (size_t i = 0; i < lift.factors.size(); ++i) {
        highest_[lift.first_cell + i] = std::max(highest_[lift.first_cell + i], lift.factors[i]);
      }
    }
  }

  void report_all() {
    BinRange run;
    for (int cell = 0; cell < window_.powers.cells(); ++cell) {
      if (highest_[cell] * steady_factor(cell) < kHumpFactor) continue;
      if (run.count() > 0 && cell > run.end + std::max(kWidestGapCells, run.count() / 4)) {
        report(std::exchange(run, {}));
      }
      run = {run.count() > 0 ? run.first : cell, cell + 1};
    }
    if (run.count() > 0) report(run);
  }

 private:
  [[nodiscard]] float steady_factor(int cell) const {
    return window_.noise.cell_levels[cell] / window_.ambient_levels[cell];
  }

  [[nodiscard]] std::vector<float> factors_in(int row, BinRange cells) const {
    std::vector<float> factors;
    for (int cell = cells.first; cell < cells.end; ++cell) factors.push_back(steady_factor(cell));
    for (const Lift* lift : lifts_of_row_[row]) {
      const BinRange shared = cells.within(
          {lift->first_cell, lift->first_cell + static_cast<int>(lift->factors.size())});
      for (int cell = shared.first; cell < shared.end; ++cell) {
        factors[cell - cells.first] *= lift->factors[cell - lift->first_cell];
      }
    }
    return factors;
  }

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
    const std::vector<float> factors = factors_in(row, cells);
    Slice slice;
    for (int cell = cells.first; cell < cells.end; ++cell) {
      const float factor = factors[cell - cells.first];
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
  std::vector<std::vector<const Lift*>> lifts_of_row_;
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
  bursts.stretches.push_back({course, raised.front(), raised.back() + 1, power});
  window.findings.push_back(std::move(bursts));
}

}  // namespace

void report_humps(const std::vector<Lift>& lifts, BinRange own, Window& window) {
  window.ambient_levels = ambient_levels_of(window.noise.cell_levels);
  if (window.powers.cells() >= kLeastCellsForHumps) HumpSurvey(lifts, window).report_all();
  report_bursts(own, window);
}

}  // namespace chirpgrid::tones::filterbank
