#include "workunits/tones/plan/smear.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/tones/plan/paths.h"

namespace chirpgrid::tones {
namespace {

// A path misses a tone by a third of a point on average, which then costs about 3% of its sum.
constexpr double kLeastPointsASmear = 6;
// The standard deviation of a Gaussian that is as wide as the main lobe of sinc^2.
constexpr double kLobeBins = 0.376;
constexpr double kLobeShare = 0.9;    // Of the power. A wide smear gathers up most of the rest.
constexpr double kSmearDoubt = 0.05;  // A filter serves smears within about 12% of its own.

// The variance of the weighted sum of bins, each of variance 1.
double variance_of(const std::vector<float>& weights, int32_t group_bins,
                   const v1::ToneSearch::Powers& powers) {
  const auto bins = static_cast<int32_t>(weights.size()) * group_bins;
  double variance = 0;
  for (int32_t lag = 0; lag <= powers.bin_correlations_size(); ++lag) {
    const double share = lag == 0 ? 1 : 2 * powers.bin_correlations(lag - 1);
    for (int32_t bin = lag; bin < bins; ++bin) {
      variance += share * weights[bin / group_bins] * weights[(bin - lag) / group_bins];
    }
  }
  return variance;
}

}  // namespace

SummedRows::SummedRows(const v1::ToneSearch& search) {
  std::vector<float> live;
  std::ranges::copy_if(search.powers().recorded_shares(), std::back_inserter(live),
                       [](float share) { return share > 0; });
  if (live.empty()) live.assign(search.rows(), 1);
  std::ranges::sort(live);
  of_noise = static_cast<double>(live.size());
  for (const float share : live) of_tone += std::sqrt(share / live[live.size() / 2]);
}

SmearFilter::SmearFilter(double smear, const v1::ToneSearch& search, const SummedRows& rows)
    : smear_bins(smear),
      group_bins(static_cast<int32_t>(
          std::bit_floor(static_cast<uint32_t>(std::max(smear / kLeastPointsASmear, 1.0))))),
      points_a_group(smear < kLeastPointsASmear ? 2 : 1) {
  // The edges are blurred by the FFT's response, by the path's misses and by the groups' width.
  const double point_bins = 1.0 * group_bins / points_a_group;
  const double blur_bins =
      std::sqrt(kLobeBins * kLobeBins + point_bins * point_bins / 6 +
                (1.0 * group_bins * group_bins - 1) / 12 + std::pow(kSmearDoubt * smear, 2));
  reach = static_cast<int32_t>(std::ceil((smear / 2 + 1.5 * blur_bins) / group_bins));
  const auto share_below = [&](double bins) {
    return std::erf(bins / blur_bins / std::numbers::sqrt2) / 2;
  };
  for (int32_t phase = 0; phase < points_a_group; ++phase) {
    std::vector<float>& own = weights[phase];
    for (int32_t group = -reach; group <= reach; ++group) {
      const double away_bins = group * group_bins - phase * point_bins;
      own.push_back(static_cast<float>(
          (share_below(away_bins + smear / 2) - share_below(away_bins - smear / 2)) / smear));
    }
    // So far each is the share of the tone's power in a bin.
    const double variance = variance_of(own, group_bins, search.powers());
    double squares = 0;
    double cubes = 0;
    for (float& weight : own) {
      squares += 1.0 * group_bins * weight * weight;
      cubes += 1.0 * group_bins * weight * weight * weight;
      weight /= static_cast<float>(kPowerSteps * std::sqrt(variance * rows.of_noise));
    }
    // Correlated bins amount to fewer independent ones.
    const double bin_shape = search.powers().degrees_of_freedom() / 2;
    const double independent = std::pow(squares, 3) / (cubes * cubes) * squares / variance;
    noise.shape += (bin_shape * rows.of_noise * independent - noise.shape) / (phase + 1);
    const double gathered = 1 - (1 - kLobeShare) / std::sqrt(std::max(smear, 1.0));
    sum_a_hz += gathered * squares * rows.of_tone *
                std::sqrt(bin_shape / variance / rows.of_noise) / search.bin_hz() / points_a_group;
  }
  if (const double highest = search.powers().highest_sigmas(); highest > 0) {
    highest_sum = highest * kPowerSteps * rows.of_noise * group_bins *
                  std::reduce(weights[0].begin(), weights[0].end());
  }
}

// The mean of a value of one bit rises as the error function does, and that of two bits nearly so.
// Winitzki's form gives its inverse to 0.2%.
double SmearFilter::cn0_hz_for(double excess) const {
  if (std::isinf(highest_sum)) return excess / sum_a_hz;
  if (excess >= highest_sum) return INFINITY;
  constexpr double kFit = 0.147;
  const double logarithm = std::log1p(-std::pow(excess / highest_sum, 2));
  const double half = 2 / (std::numbers::pi * kFit) + logarithm / 2;
  const double inverse = std::sqrt(std::sqrt(half * half - logarithm / kFit) - half);
  return 2 * std::numbers::inv_sqrtpi * inverse * highest_sum / sum_a_hz;
}

}  // namespace chirpgrid::tones
