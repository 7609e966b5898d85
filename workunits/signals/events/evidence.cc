#include "workunits/signals/events/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "workunits/signals/events/rows.h"

namespace chirpgrid::events {
namespace {

constexpr int kMostDriftSteps = 48;  // These two are either way.
constexpr int kLeastOffsetSteps = 64;
// A path this many times as wide as a tone holds one that wobbles.
constexpr double kWobblingWidths = 6;
// A chirp that is wrong by half of this many bins in a row costs a tone of voltages 3%.
constexpr double kChirpStepBins = 1.5;
// The strengths of faint tones, in standard deviations. The search's threshold is 5 to 7.
constexpr std::array kFaintSigmas{2.5, 4.0, 5.5};
constexpr double kLeastTellingSigmas = 0.5;  // Lower sums add nearly nothing to the odds.
// A track's errors allow for bends and jitter that most tracks lack, so the weights are a mixture
// of Gaussians with these shares of its errors.
constexpr std::array kErrorShares{1.0, 0.2, 0.04};
constexpr double kMostMaskBins = 16;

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

// The Gaussian deviate that is as unlikely as the sum, by Wilson and Hilferty's cube root.
float sigmas_of_sum(const Cell& sum, double degrees_of_freedom) {
  if (sum.bins < 1) return NAN;
  const auto root_shape =
      static_cast<float>(sum.bins * std::sqrt(degrees_of_freedom / 2 / sum.variance));
  const float over_mean = 1 + sum.excess / std::sqrt(sum.variance) / root_shape;
  return 3 * root_shape * (std::cbrt(over_mean) - 1) + 1 / (3 * root_shape);
}

double likelihood_ratio(double sigmas) {
  constexpr double kMostSigmas = 20;  // The product of a few scans' ratios must stay finite.
  double sum = 0;
  for (const double faint : kFaintSigmas)
    sum += std::exp(faint * (std::min(sigmas, kMostSigmas) - faint / 2));
  return sum / kFaintSigmas.size();
}

// Paths that depart from a track by whole steps of frequency and of drift.
class PathGrid {
 public:
  PathGrid(const Strip& strip, const Prediction& track, double widths, bool is_whole)
      : strip_(strip),
        track_(track),
        span_{strip.front().start_s, strip.back().start_s + strip.back().length_s},
        width_hz_(widths * tone_width_hz(strip[0], track.drift_hz_per_s)),
        step_hz_(width_hz_ / 2),
        step_hz_per_s_(width_hz_ / span_.length_s()) {
    double held_hz = 0;
    for (const UnitRow& row : strip) {
      const double center_hz = track.frequency_at(row.middle_s());
      held_hz = std::max({held_hz, center_hz - row.low_hz, row.high_hz() - center_hz});
    }
    const double wanted_hz = 4 * track.frequency_error_hz + kLeastOffsetSteps * step_hz_;
    offsets_ = static_cast<int>((is_whole ? held_hz : std::min(held_hz, wanted_hz)) / step_hz_);
    const double drifts =
        is_whole ? kMostDriftSteps : 4 * track.drift_error_hz_per_s / step_hz_per_s_;
    drifts_ = static_cast<int>(std::min<double>(drifts + 2, kMostDriftSteps));
  }

  // Gives the share of the track's rows that it could use.
  double sum(std::span<const Mark> others) {
    std::vector<Cell> sums(static_cast<size_t>(columns()) * (2 * drifts_ + 1));
    double usable_rows = 0;
    for (const UnitRow& row : strip_) usable_rows += add_row(row, others, sums);
    const double degrees = strip_[0].of_voltages() ? 2 : strip_[0].degrees_of_freedom;
    for (const Cell& path : sums) sigmas_.push_back(sigmas_of_sum(path, degrees));
    allow_for_rough_noise();
    return usable_rows / static_cast<double>(strip_.size());
  }

  [[nodiscard]] double central_sigmas() const { return sigmas_[sigmas_.size() / 2]; }

  [[nodiscard]] Odds odds_on_track() const {
    return odds([&](int offset, int drift) {
      double weight = 0;
      for (const double share : kErrorShares) weight += gaussian_weight(share, offset, drift);
      return weight / kErrorShares.size();
    });
  }

  // Each octave of distance from the track is about as likely as any other. The drift strays less.
  [[nodiscard]] Odds odds_of_wandering() const {
    const auto by_offset = [](int steps) { return 1.0 / (8 + std::abs(steps)); };
    const auto by_drift = [](int steps) { return 1 / std::pow(2 + std::abs(steps), 2); };
    const auto total = [](const auto& weight_of, int reach) {
      double sum = 0;
      for (int steps = -reach; steps <= reach; ++steps) sum += weight_of(steps);
      return sum;
    };
    const double all = total(by_offset, offsets_) * total(by_drift, drifts_);
    return odds([&](int offset, int drift) { return by_offset(offset) * by_drift(drift) / all; });
  }

 private:
  [[nodiscard]] int columns() const { return 2 * offsets_ + 1; }

  // Gives the share of the track's own cell that is not masked.
  double add_row(const UnitRow& row, std::span<const Mark> others, std::vector<Cell>& sums) const {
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
  void allow_for_rough_noise() {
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
    const double doubt = 2 / std::sqrt(offsets_ + 1.0);
    const double level = std::max(quantile(0.5) - doubt, 0.0);
    const double scatter =
        std::max((quantile(0.75) - quantile(0.25)) / kQuartileSigmas - doubt / 2, 1.0);
    for (float& sigmas : sigmas_) sigmas = static_cast<float>((sigmas - level) / scatter);
  }

  // It is never narrower than the grid, so that the weights add up to 1.
  [[nodiscard]] double gaussian_weight(double share, int offset, int drift) const {
    constexpr double kLeastVariance = 0.3;  // In steps.
    Prediction in_steps = track_;
    in_steps.frequency_error_hz *= share / step_hz_;
    in_steps.drift_error_hz_per_s *= share / step_hz_per_s_;
    const double misfit = in_steps.misfit(offset, drift, kLeastVariance, kLeastVariance);
    if (misfit > 2 * kMostMisfit) return 0;
    const double across = in_steps.frequency_error_hz;
    const double along = in_steps.drift_error_hz_per_s;
    const double shared = track_.error_correlation * across * along;
    const double determinant =
        (across * across + kLeastVariance) * (along * along + kLeastVariance) - shared * shared;
    return std::exp(-misfit / 2) / (2 * std::numbers::pi * std::sqrt(determinant));
  }

  template <class Weight>
  [[nodiscard]] Odds odds(const Weight& weight_of) const {
    Odds odds;
    double most = 0;
    for (size_t i = 0; i < sigmas_.size(); ++i) {
      if (!(sigmas_[i] > kLeastTellingSigmas)) continue;
      const int offset = static_cast<int>(i % columns()) - offsets_;
      const int drift = static_cast<int>(i / columns()) - drifts_;
      const double weight = weight_of(offset, drift);
      const double part = weight > 0 ? weight * likelihood_ratio(sigmas_[i]) : 0;
      odds.value += part;
      if (part <= most) continue;
      most = part;
      odds.sigmas = sigmas_[i];
      odds.path = Mark{.time_s = track_.time_s,
                       .frequency_hz = track_.frequency_hz + offset * step_hz_,
                       .drift_hz_per_s = track_.drift_hz_per_s + drift * step_hz_per_s_,
                       .frequency_error_hz = step_hz_,
                       .drift_error_hz_per_s = 1.5 * step_hz_per_s_,
                       .seen = span_};
    }
    return odds;
  }

  const Strip& strip_;
  const Prediction& track_;
  TimeSpan span_;
  double width_hz_;
  double step_hz_;
  double step_hz_per_s_;  // It moves a path's ends by one step.
  int offsets_ = 0;       // These two are steps either way.
  int drifts_ = 0;
  std::vector<float> sigmas_;  // By drift, and then by offset. NaN where all is masked.
};

Evidence evidence_of(PathGrid& grid, std::span<const Mark> others) {
  Evidence evidence;
  evidence.usable_share = grid.sum(others);
  evidence.on_track = grid.odds_on_track();
  evidence.sigmas = evidence.on_track.value > 1 ? evidence.on_track.sigmas : grid.central_sigmas();
  return evidence;
}

// The odds of a signal that is of the second kind with that chance, and otherwise of the first.
Odds mixed(const Odds& first, const Odds& second, double chance) {
  Odds odds = (1 - chance) * first.value >= chance * second.value ? first : second;
  odds.value = std::lerp(first.value, second.value, chance);
  return odds;
}

}  // namespace

Evidence weigh_track(const Strip& strip, const Prediction& track, std::span<const Mark> others) {
  PathGrid sharp(strip, track, 1, false);
  return evidence_of(sharp, others);
}

Evidence weigh_surroundings(const Strip& strip, const Prediction& track,
                            std::span<const Mark> others) {
  PathGrid sharp(strip, track, 1, true);
  Evidence evidence = evidence_of(sharp, others);
  PathGrid wobbling(strip, track, kWobblingWidths, true);
  wobbling.sum(others);
  evidence.on_track = mixed(evidence.on_track, wobbling.odds_on_track(), 0.2);
  evidence.wandering = mixed(sharp.odds_of_wandering(), wobbling.odds_of_wandering(), 0.5);
  return evidence;
}

}  // namespace chirpgrid::events
