#include "workunits/signals/events/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace chirpgrid::events {
namespace {

// The strengths of faint tones, in standard deviations. The search's threshold is 5 to 7.
constexpr std::array kFaintSigmas{2.5, 4.0, 5.5};
// A track's errors allow for bends and jitter that most tracks lack, so a signal may keep to it
// within any of these shares of them.
constexpr std::array kErrorShares{1.0, 0.2, 0.04};
constexpr double kLeastStepVariance = 0.3;  // No weights are narrower than the grid.
// A path this many times as wide as a tone holds one that wobbles.
constexpr double kWobblingWidths = 6;
// What is off target is what made a sharp track on target, so it most likely keeps that width and
// that drift.
constexpr double kChanceOfWobbling = 0.15;
constexpr double kChanceOfOtherDrift = 0.25;
constexpr double kChanceOfKeepingPhase = 0.45;  // From one row to the next.
// A wanderer stays within the strip, or a half of it, or a quarter, and so on.
constexpr int kWindows = 6;
constexpr double kLeastOddsOfAStray = 3;

using ByStrength = std::array<double, kFaintSigmas.size()>;

double mean_of(const ByStrength& odds) {
  return std::accumulate(odds.begin(), odds.end(), 0.0) / kFaintSigmas.size();
}

// They come from a table, since a strip has up to 300,000 paths. A masked path tells nothing.
const ByStrength& likelihood_ratios(float sigmas) {
  constexpr float kLeast = -3;
  constexpr float kMost = 20;
  constexpr float kEntriesASigma = 32;
  static constexpr ByStrength kEven{1, 1, 1};
  static const std::vector<ByStrength> table = [] {
    std::vector<ByStrength> all(static_cast<size_t>((kMost - kLeast) * kEntriesASigma) + 1);
    for (size_t i = 0; i < all.size(); ++i) {
      const double sum = kLeast + (static_cast<double>(i) + 0.5) / kEntriesASigma;
      std::ranges::transform(kFaintSigmas, all[i].begin(),
                             [&](double faint) { return std::exp(faint * (sum - faint / 2)); });
    }
    return all;
  }();
  if (std::isnan(sigmas)) return kEven;
  return table[static_cast<size_t>((std::clamp(sigmas, kLeast, kMost) - kLeast) * kEntriesASigma)];
}

// A mean of likelihood ratios. If the weights fall short of 1, the rest lies off the grid, and
// tells nothing.
class WeightedOdds {
 public:
  void add(double weight, const ByStrength& ratios) {
    weight_ += weight;
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += weight * ratios[i];
  }

  [[nodiscard]] ByStrength odds() const {
    ByStrength odds = sums_;
    for (double& one : odds) one = weight_ > 1 ? one / weight_ : one + (1 - weight_);
    return odds;
  }

 private:
  ByStrength sums_{};
  double weight_ = 0;
};

// The path that adds most to some odds.
struct BestPath {
  double part = 0;
  int offset = 0;
  int drift = 0;

  void consider(const PathGrid& grid, int its_offset, int its_drift, double weight) {
    const float sigmas = grid.sigmas(its_offset, its_drift);
    const double its_part = weight * mean_of(likelihood_ratios(sigmas));
    if (its_part > part && !std::isnan(sigmas)) *this = {its_part, its_offset, its_drift};
  }
};

// The paths are weighted by a Gaussian with that share of the track's errors.
ByStrength odds_on_track(const PathGrid& grid, double share, BestPath& best) {
  Prediction errors = grid.track_in_steps();
  const double across = errors.frequency_error_hz *= share;
  const double along = errors.drift_error_hz_per_s *= share;
  const double across_variance = across * across + kLeastStepVariance;
  const double along_variance = along * along + kLeastStepVariance;
  const double shared = errors.error_correlation * across * along;
  const double area =
      2 * std::numbers::pi * std::sqrt(across_variance * along_variance - shared * shared);
  const auto reach = [](double variance, int steps) {
    return static_cast<int>(std::min<double>(std::sqrt(2 * kMostMisfit * variance), steps));
  };
  const int offsets = reach(across_variance, grid.offsets());
  const int drifts = reach(along_variance, grid.drifts());
  WeightedOdds mean;
  for (int drift = -drifts; drift <= drifts; ++drift) {
    for (int offset = -offsets; offset <= offsets; ++offset) {
      const double misfit = errors.misfit(offset, drift, kLeastStepVariance, kLeastStepVariance);
      if (misfit > 2 * kMostMisfit) continue;
      const double weight = std::exp(-misfit / 2) / area;
      mean.add(weight, likelihood_ratios(grid.sigmas(offset, drift)));
      best.consider(grid, offset, drift, weight);
    }
  }
  return mean.odds();
}

void add_hypotheses(bool wanders, double prior, const ByStrength& odds,
                    std::vector<Hypothesis>& all) {
  for (size_t i = 0; i < odds.size(); ++i)
    all.push_back({wanders, kFaintSigmas.at(i), prior / kFaintSigmas.size(), odds[i]});
}

TrackEvidence weigh_on_track(const PathGrid& grid, double prior, std::vector<Hypothesis>& all) {
  TrackEvidence evidence{.odds = 0, .usable_share = grid.usable_share()};
  BestPath best;
  for (const double share : kErrorShares) {
    const ByStrength odds = odds_on_track(grid, share, best);
    add_hypotheses(false, prior / kErrorShares.size(), odds, all);
    evidence.odds += mean_of(odds) / kErrorShares.size();
  }
  if (best.part > 0) evidence.path = grid.path(best.offset, best.drift);
  evidence.sigmas = evidence.odds > 1 ? grid.sigmas(best.offset, best.drift) : grid.sigmas(0, 0);
  return evidence;
}

// The chance that a wanderer's drift is so many steps from the track's, if it keeps that drift.
double chance_of_kept_drift(const PathGrid& grid, int drift) {
  const double error = grid.track_in_steps().drift_error_hz_per_s;
  double chance = 0;
  for (const double share : kErrorShares) {
    const double variance = std::pow(share * error, 2) + kLeastStepVariance;
    chance += std::exp(-drift * drift / variance / 2) / std::sqrt(2 * std::numbers::pi * variance);
  }
  return chance / kErrorShares.size();
}

// And if it does not. Half of the chance lies within 3 steps, and a tenth beyond 30.
double chance_of_other_drift(int drift) {
  constexpr double kUsualSteps = 4;
  const double from = kUsualSteps + std::abs(drift);
  return kUsualSteps / 2 / (from * from - 0.25) * (1 - 0.25 / (kUsualSteps * kUsualSteps));
}

// The mean ratios of one drift's paths, in windows that widen round the track.
std::array<ByStrength, kWindows> odds_in_windows(const PathGrid& grid, int drift) {
  std::array<ByStrength, kWindows> means{};
  ByStrength sums = likelihood_ratios(grid.sigmas(0, drift));
  int reach = 0;
  for (int window = 0; window < kWindows; ++window) {
    while (reach < grid.offsets() >> (kWindows - 1 - window)) {
      ++reach;
      const ByStrength& below = likelihood_ratios(grid.sigmas(-reach, drift));
      const ByStrength& above = likelihood_ratios(grid.sigmas(reach, drift));
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += below[i] + above[i];
    }
    for (size_t i = 0; i < sums.size(); ++i) means.at(window)[i] = sums[i] / (2 * reach + 1);
  }
  return means;
}

// Gives the likeliest path. Each octave of distance from the track is as likely as any other.
BestPath weigh_wandering(const PathGrid& grid, double prior, std::vector<Hypothesis>& all) {
  constexpr float kLeastSigmasOfAStray = 2;
  std::array<WeightedOdds, kWindows> kept_drift;
  std::array<WeightedOdds, kWindows> other_drift;
  BestPath best;
  for (int drift = -grid.drifts(); drift <= grid.drifts(); ++drift) {
    const double if_kept = chance_of_kept_drift(grid, drift);
    const double if_other = chance_of_other_drift(drift);
    const auto means = odds_in_windows(grid, drift);
    for (size_t window = 0; window < kWindows; ++window) {
      kept_drift.at(window).add(if_kept, means.at(window));
      other_drift.at(window).add(if_other, means.at(window));
    }
    const double weight = prior * std::lerp(if_kept, if_other, kChanceOfOtherDrift);
    for (int offset = -grid.offsets(); offset <= grid.offsets(); ++offset) {
      if (grid.sigmas(offset, drift) > kLeastSigmasOfAStray)
        best.consider(grid, offset, drift, weight / (8 + std::abs(offset)));
    }
  }
  for (size_t window = 0; window < kWindows; ++window) {
    const double each = prior / kWindows;
    add_hypotheses(true, each * (1 - kChanceOfOtherDrift), kept_drift.at(window).odds(), all);
    add_hypotheses(true, each * kChanceOfOtherDrift, other_drift.at(window).odds(), all);
  }
  return best;
}

}  // namespace

TrackEvidence weigh_track(const Strip& strip, const Prediction& track,
                          std::span<const Mark> others) {
  std::vector<Hypothesis> unused;
  return weigh_on_track(PathGrid(strip, track, others, 1, PathGrid::Extent::kTrackErrors), 1,
                        unused);
}

Surroundings weigh_surroundings(const Strip& strip, const Prediction& track,
                                std::span<const Mark> others) {
  Surroundings found;
  double best_part = 0;
  const auto weigh = [&](const PathGrid& grid, double prior) {
    const BestPath best = weigh_wandering(grid, prior, found.hypotheses);
    if (best.part > best_part) found.stray = grid.path(best.offset, best.drift);
    best_part = std::max(best_part, best.part);
    return weigh_on_track(grid, prior, found.hypotheses);
  };
  const PathGrid sharp(strip, track, others, 1, PathGrid::Extent::kWholeStrip);
  found.on_track = weigh(sharp, 1 - kChanceOfWobbling - kChanceOfKeepingPhase);
  weigh({strip, track, others, kWobblingWidths, PathGrid::Extent::kWholeStrip}, kChanceOfWobbling);
  if (const Strip joined = joined_rows(strip); !joined.empty()) {
    weigh({joined, track, others, 1, PathGrid::Extent::kTrackDrifts}, kChanceOfKeepingPhase);
  } else {
    weigh(sharp, kChanceOfKeepingPhase);
  }
  const auto may_wander = [](const Hypothesis& one) {
    return one.wanders && one.odds > kLeastOddsOfAStray;
  };
  if (std::ranges::none_of(found.hypotheses, may_wander)) found.stray.reset();
  return found;
}

}  // namespace chirpgrid::events
