// Each search makes a known number of trials, and noise passes one with a known chance. Trials at
// neighbouring drifts and periods see nearly the same noise, which the "shares" allow for.

#include "workunits/seti/split/noise_model.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "workunits/seti/plan/folds.h"
#include "workunits/seti/plan/statistics.h"

namespace chirpgrid {
namespace {

// Of the trials, how many count as independent. Measured on made-up noise.
constexpr double kAutocorrelationShare = 0.45;
constexpr double kTripletShare = 0.45;
constexpr double kPulseShare = 0.65;

struct LengthTrials {
  const LengthPlan* length = nullptr;
  double pairs = 0;
  double pulse_pairs = 0;
  double max_drift_hz_per_s = 0;

  [[nodiscard]] double bins() const { return length->fft_length - 1.0; }
};

std::vector<LengthTrials> count_trials(const Plan& plan, double tracks_a_trial) {
  std::vector<LengthTrials> all;
  all.reserve(plan.lengths.size());
  for (const LengthPlan& length : plan.lengths) all.push_back({.length = &length});
  for (const Pair& pair : plan.pairs) {
    LengthTrials& trials = all[pair.length_index];
    trials.pairs += tracks_a_trial;
    if (pair.pulses) trials.pulse_pairs += tracks_a_trial;
    trials.max_drift_hz_per_s = std::abs(pair.chirp_steps) * plan.chirp_step_hz_per_s;
  }
  return all;
}

// The chance that `some` of `all` powers of noise hold more than this share of their total. It is
// the beta distribution's tail, as a binomial sum.
double chance_of_share(double some, double all, double share) {
  if (share >= 1) return 0;
  if (share <= some / all) return 1;
  double term = std::exp(log_gamma(all) - log_gamma(some) - log_gamma(all - some + 1) +
                         (some - 1) * std::log(share) + (all - some) * std::log1p(-share));
  double sum = 0;
  for (int i = 1; i <= some && term > 1e-6 * sum; ++i) {
    sum += term;
    term *= (some - i) / (all - some + i) * (1 - share) / share;
  }
  return sum;
}

// However fine the grid, the plane of frequency and drift has only so many separate peaks.
double false_spikes(const Plan& plan, const LengthTrials& trials, double threshold) {
  using std::numbers::pi;
  const double bins = trials.length->fft_length;
  const double spectrum_s = bins / plan.band.sample_rate_hz;
  const double drift_range_bins = 2 * trials.max_drift_hz_per_s * spectrum_s * spectrum_s;
  const double peaks_a_bin =
      pi / std::sqrt(540) * threshold * drift_range_bins + std::sqrt(pi * threshold / 3);
  const double independent = 1 / std::hypot(1 / trials.pairs, 1 / peaks_a_bin);
  return independent * trials.length->spectra * trials.bins() *
         chance_of_share(1, bins, threshold / bins);
}

// A lag's power is 0.4 times the square of a standard normal value.
double false_autocorrelations(const LengthTrials& trials, double threshold) {
  return kAutocorrelationShare * trials.pairs * trials.length->spectra * trials.bins() / 2 *
         std::erfc(std::sqrt(1.25 * threshold));
}

// Leaves out the tests of the fit's shape, which turn more away.
double false_gaussians(const GaussianPlan& shape, const LengthTrials& trials, double height) {
  double weight_squares = 0;
  for (uint32_t distance = 0; distance <= shape.half_width; ++distance) {
    weight_squares += (distance > 0 ? 2 : 1) * shape.weights[distance] * shape.weights[distance];
  }
  const double spectra_a_point = 1.0 * trials.length->spectra / shape.series_length;
  const double in_beam = spectra_a_point * shape.weight_sum * shape.weight_sum / weight_squares;
  const double beside =
      spectra_a_point * std::max(shape.series_length - 4.0 * shape.half_width - 1, 1.0);
  const double share = in_beam * (1 + height) / (in_beam * (1 + height) + beside);
  return trials.pairs * trials.bins() * (shape.end_position - shape.first_position) *
         chance_of_share(in_beam, in_beam + beside, share);
}

// Half of all pairs of bursts have one middle, and half have two.
double false_triplets(const LengthTrials& trials, double threshold) {
  const double length = trials.length->chunks.length;
  const double all_high = std::pow(std::max(1 - 3 * threshold / length, 0.0), length - 1);
  return kTripletShare * trials.pairs * trials.bins() * trials.length->chunks.count * 0.75 *
         length * length * all_high;
}

// The share of the ways to reach `height` with so many powers that survives their clipping. The
// powers that are cut down to the clip count for as much as one more unit of range.
double share_unclipped(uint32_t summed, double height, double cap) {
  if (summed > 40 || height <= cap) return 1;
  double share = 0;
  double ways = 1;
  for (uint32_t over = 0; over * (cap + 1) < height && over <= summed; ++over) {
    share += ways * std::pow(1 - over * (cap + 1) / height, summed - 1);
    ways *= (1.0 * over - summed) / (over + 1);
  }
  return height < summed * cap ? std::max(share, 0.0) : 0;
}

double false_pulses(const Plan& plan, const LengthTrials& trials) {
  const uint32_t length = trials.length->chunks.length;
  double in_a_chunk = 0;
  for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds; ++folds) {
    const uint32_t longest = longest_steps(length, folds);
    const uint32_t shortest = shortest_steps(length, folds);
    const Period typical{folds, (longest + shortest) / 2};
    for (uint32_t level = 0; level < fold_levels(length); ++level) {
      const uint32_t summed = folds << level;
      const uint32_t profile_length = std::max(typical.profile_length() >> level, 1U);
      const double height = fold_threshold(plan.pulses.threshold, summed, profile_length);
      in_a_chunk += (longest + 1.0 - shortest) * profile_length *
                    chance_of_share(summed, length, height / length) *
                    share_unclipped(summed, height, plan.rule.pulse_power_cap);
    }
  }
  return kPulseShare * trials.pulse_pairs * trials.bins() * trials.length->chunks.count *
         in_a_chunk;
}

double false_alarms_at_length(const Plan& plan, const LengthTrials& trials,
                              v1::Detection::Type type) {
  const LengthPlan& length = *trials.length;
  switch (type) {
    case v1::Detection::SPIKE:
      return length.spikes ? false_spikes(plan, trials, plan.spikes.threshold) : 0;
    case v1::Detection::AUTOCORRELATION:
      return length.autocorrelations
                 ? false_autocorrelations(trials, plan.autocorrelations.threshold)
                 : 0;
    case v1::Detection::GAUSSIAN:
      return length.gaussians
                 ? false_gaussians(plan.gaussians, trials, plan.gaussians.peak_power_threshold)
                 : 0;
    case v1::Detection::TRIPLET:
      return length.triplets ? false_triplets(trials, plan.triplet_threshold) : 0;
    case v1::Detection::PULSE:
      return length.pulses ? false_pulses(plan, trials) : 0;
    default:
      return 0;
  }
}

// The pulse threshold that this fold would just have passed.
double pulse_evidence(const v1::SetiRecord& pulse) {
  const double summed = pulse.fold().base_folds() << pulse.fold().level();
  return -log_gamma_q(summed, summed * (1 + pulse.peak_power()), log_gamma(summed)) -
         std::log(pulse.profile_length());
}

// Of the false alarms of its type, the share that is at least as strong as this detection.
double share_as_strong(const Plan& plan, const v1::SetiRecord& detection) {
  const double power = detection.peak_power();
  switch (detection.type()) {
    case v1::Detection::SPIKE:
      return std::exp(plan.spikes.threshold - power);
    case v1::Detection::AUTOCORRELATION:
      return std::exp(1.25 * (plan.autocorrelations.threshold - power));
    case v1::Detection::GAUSSIAN: {
      // The fewer spectra to a point, the slower the tail falls: the longest FFT rules.
      const auto longest =
          std::ranges::find_if(plan.lengths.rbegin(), plan.lengths.rend(), &LengthPlan::gaussians);
      if (longest == plan.lengths.rend()) return 1;
      const LengthTrials trials{.length = &*longest, .pairs = 1};
      const double all =
          false_gaussians(plan.gaussians, trials, plan.gaussians.peak_power_threshold);
      const double height = power / detection.mean_power();
      return all > 0 ? false_gaussians(plan.gaussians, trials, height) / all : 0;
    }
    case v1::Detection::TRIPLET:  // Its power is that of the strongest of three bursts.
      return 3 * std::exp(plan.triplet_threshold - power);
    case v1::Detection::PULSE:
      return std::exp(plan.pulses.threshold - pulse_evidence(detection));
    default:
      return 1;
  }
}

}  // namespace

double expected_false_alarms(const Plan& plan, v1::Detection::Type type, double tracks_a_trial) {
  double sum = 0;
  for (const LengthTrials& trials : count_trials(plan, tracks_a_trial)) {
    sum += false_alarms_at_length(plan, trials, type);
  }
  return sum;
}

NoiseModel::NoiseModel(const Plan& plan, double tracks_a_trial) : plan_(plan) {
  for (int type = v1::Detection::SPIKE; type <= v1::Detection::Type_MAX; ++type) {
    false_alarms_.at(type) =
        expected_false_alarms(plan, static_cast<v1::Detection::Type>(type), tracks_a_trial);
  }
}

double NoiseModel::chance(const v1::SetiRecord& detection, double units) const {
  const double share = std::min(share_as_strong(plan_, detection), 1.0);
  return -std::expm1(-units * false_alarms_.at(detection.type()) * share);
}

}  // namespace chirpgrid
