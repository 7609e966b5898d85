#include "workunits/signals/events/path_grid.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace chirpgrid::events {
namespace {

constexpr int kMostDriftSteps = 48;  // These two are either way.
constexpr int kLeastOffsetWidths = 32;
// A chirp that is wrong by half of this many bins in a row costs a tone of voltages 3%.
constexpr double kChirpStepBins = 1.5;
constexpr double kMostMaskBins = 16;

// Half a width between paths costs a filterbank's tone up to 15% of its sum, and a quarter 5%.
// Voltages have cells only at every half bin, and far more of them.
int steps_a_width(const UnitRow& row, double widths) {
  return row.of_voltages() || widths > 1 ? 2 : 4;
}

// Where other signals lie in a row, once it is de-chirped by `drift_hz_per_s`.
std::vector<RecordedBand> bands_of_others(const UnitRow& row, double drift_hz_per_s,
                                          std::span<const Mark> others) {
  std::vector<RecordedBand> bands;
  for (const Mark& other : others) {
    const double away_s = std::abs(row.middle_s() - other.seen.middle_s());
    // A faint tone is often seen for only a part of its time.
    if (away_s > 2 * other.seen.length_s() + row.length_s / 2) continue;
    const double error_hz = other.frequency_error_hz +
                            other.drift_error_hz_per_s * std::abs(row.middle_s() - other.time_s);
    const double skirt_hz = std::sqrt(other.cn0_hz * row.bin_hz) / 2;
    const double sweep_hz =
        (other.drift_hz_per_s - (row.of_voltages() ? drift_hz_per_s : 0)) * row.length_s;
    const double half_hz = std::abs(sweep_hz) / 2 + 1.5 * row.bin_hz +
                           std::min(2 * error_hz + skirt_hz, kMostMaskBins * row.bin_hz);
    const double middle_hz = other.frequency_at(row.middle_s());
    bands.push_back({middle_hz - half_hz, middle_hz + half_hz});
  }
  return bands;
}

// The Gaussian deviate that is as unlikely as the sum, by Wilson and Hilferty's cube root. That
// falls short in the tail of a few bins, where the saddlepoint formula takes over.
float sigmas_of_sum(const Cell& sum, double degrees_of_freedom) {
  constexpr float kMostCubeRootSigmas = 2.5;
  if (sum.bins < 1) return NAN;
  const auto root_shape =
      static_cast<float>(sum.bins * std::sqrt(degrees_of_freedom / 2 / sum.variance));
  const float over_mean = 1 + sum.excess / std::sqrt(sum.variance) / root_shape;
  const float sigmas = 3 * root_shape * (std::cbrt(over_mean) - 1) + 1 / (3 * root_shape);
  if (sigmas < kMostCubeRootSigmas) return sigmas;
  const double rise = over_mean - 1;
  const double root = root_shape * std::sqrt(2 * (rise - std::log1p(rise)));
  return static_cast<float>(root + std::log(root_shape * rise / root) / root);
}

}  // namespace

PathGrid::PathGrid(const Strip& strip, const Prediction& track, std::span<const Mark> others,
                   double widths, Extent extent)
    : track_(track),
      span_{strip.front().start_s, strip.back().start_s + strip.back().length_s},
      width_hz_(widths * tone_width_hz(strip[0], track.drift_hz_per_s)),
      step_hz_(width_hz_ / steps_a_width(strip[0], widths)),
      step_hz_per_s_(width_hz_ / span_.length_s()) {
  double reach_hz = 0;
  for (const UnitRow& row : strip) {
    const double center_hz = track.frequency_at(row.middle_s());
    reach_hz = std::max({reach_hz, center_hz - row.low_hz, row.high_hz() - center_hz});
  }
  double drifts = kMostDriftSteps;
  if (extent == Extent::kTrackErrors)
    reach_hz = std::min(reach_hz, 4 * track.frequency_error_hz + kLeastOffsetWidths * width_hz_);
  if (extent != Extent::kWholeStrip)
    drifts = std::min(drifts, 4 * track.drift_error_hz_per_s / step_hz_per_s_ + 2);
  offsets_ = static_cast<int>(reach_hz / step_hz_);
  drifts_ = static_cast<int>(drifts);

  std::vector<Cell> sums(static_cast<size_t>(columns()) * (2 * drifts_ + 1));
  for (const UnitRow& row : strip) usable_share_ += add_row(row, others, sums);
  usable_share_ /= static_cast<double>(strip.size());
  const double degrees = strip[0].of_voltages() ? 2 : strip[0].degrees_of_freedom;
  for (const Cell& path : sums) sigmas_.push_back(sigmas_of_sum(path, degrees));
  allow_for_rough_noise();
}

Mark PathGrid::path(int offset, int drift) const {
  return {.time_s = track_.time_s,
          .frequency_hz = track_.frequency_hz + offset * step_hz_,
          .drift_hz_per_s = track_.drift_hz_per_s + drift * step_hz_per_s_,
          .frequency_error_hz = width_hz_ / 2,
          .drift_error_hz_per_s = 1.5 * step_hz_per_s_,
          .seen = span_};
}

Prediction PathGrid::track_in_steps() const {
  Prediction in_steps = track_;
  in_steps.frequency_error_hz /= step_hz_;
  in_steps.drift_error_hz_per_s /= step_hz_per_s_;
  return in_steps;
}

// Gives the share of the track's own cell that is not masked.
double PathGrid::add_row(const UnitRow& row, std::span<const Mark> others,
                         std::vector<Cell>& sums) const {
  const double away_s = row.middle_s() - track_.time_s;
  const auto shift_of = [&](int drift) {
    return static_cast<int>(std::lround(drift * step_hz_per_s_ * away_s / step_hz_));
  };
  CellGrid grid{track_.frequency_at(row.middle_s()), NAN, step_hz_,
                offsets_ + std::abs(shift_of(drifts_)), width_hz_};
  const double chirp_step = kChirpStepBins * width_hz_ / row.length_s;
  std::vector<Cell> cells;
  double usable = 0;
  for (int drift = -drifts_; drift <= drifts_; ++drift) {
    const double chirps = row.of_voltages() ? std::round(drift * step_hz_per_s_ / chirp_step) : 0;
    const double chirp = track_.drift_at(row.middle_s()) + chirps * chirp_step;
    if (std::exchange(grid.drift_hz_per_s, chirp) != chirp)
      cells = cells_of(row, grid, bands_of_others(row, chirp, others));
    const Cell* from = &cells[grid.reach - offsets_ + shift_of(drift)];
    Cell* to = &sums[static_cast<size_t>(drift + drifts_) * columns()];
    for (int i = 0; i < columns(); ++i) {
      to[i].excess += from[i].excess;
      to[i].variance += from[i].variance;
      to[i].bins += from[i].bins;
    }
    if (drift == 0) usable = cells[grid.reach].bins * row.bin_hz / width_hz_;
  }
  return usable;
}

// Real noise may be raised or rough, as beside a wide signal or in polarisations that share it.
// The sums are then judged against their own median and scatter, as far as those are certain.
void PathGrid::allow_for_rough_noise() {
  constexpr size_t kMostSampled = 4096;
  std::vector<float> sample;
  for (size_t i = 0; i < sigmas_.size(); i += (sigmas_.size() / kMostSampled) | 1U) {
    if (!std::isnan(sigmas_[i])) sample.push_back(sigmas_[i]);
  }
  if (sample.empty()) return;
  const auto quantile = [&](double share) {
    const auto at = sample.begin() + static_cast<ptrdiff_t>(share * std::ssize(sample));
    std::nth_element(sample.begin(), at, sample.end());
    return *at;
  };
  constexpr double kQuartileSigmas = 1.349;  // Between those of a Gaussian.
  const double doubt = 2 / std::sqrt(2 * offsets_ * step_hz_ / width_hz_ + 1);
  const double level = std::max(quantile(0.5) - doubt, 0.0);
  const double scatter =
      std::max((quantile(0.75) - quantile(0.25)) / kQuartileSigmas - doubt / 2, 1.0);
  for (float& sigmas : sigmas_) sigmas = static_cast<float>((sigmas - level) / scatter);
}

}  // namespace chirpgrid::events
