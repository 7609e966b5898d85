#include "workunits/seti/split/thresholds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "workunits/seti/follow_up/follow_up.h"
#include "workunits/seti/plan/beam.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/plan.h"
#include "workunits/seti/split/noise_model.h"

namespace chirpgrid {
namespace {

// The coarser the first stage, the more of a signal it misses, and the further its thresholds must
// lie under the final ones. With these ratios of leads to false alarms, the follow-up's finer
// tracks win back as much as that loses.
constexpr double kLeastLeadRatioForThirds = 1e5;
constexpr double kLeastLeadRatioForHalves = 5e3;
// A smaller search is too quick to gain from two stages.
constexpr uint32_t kLeastPairsForTwoStages = 200;

// One of the searches that a unit runs.
struct ThresholdRule {
  v1::Detection::Type type;
  std::optional<double> given;
  double least;
  // That noise may give in a unit, if it has a second stage. Each costs the server milliseconds.
  double leads;
};

double& threshold_in(Plan& plan, v1::Detection::Type type) {
  switch (type) {
    case v1::Detection::SPIKE:
      return plan.spikes.threshold;
    case v1::Detection::AUTOCORRELATION:
      return plan.autocorrelations.threshold;
    case v1::Detection::GAUSSIAN:
      return plan.gaussians.peak_power_threshold;
    case v1::Detection::PULSE:
      return plan.pulses.threshold;
    default:
      return plan.triplet_threshold;
  }
}

std::vector<ThresholdRule> rules_for(const SearchSettings& settings, const Plan& plan) {
  std::vector<ThresholdRule> rules = {
      {v1::Detection::SPIKE, settings.spike_threshold, kLeastSpikeThreshold, 4},
      {v1::Detection::AUTOCORRELATION, settings.autocorrelation_threshold,
       kLeastAutocorrelationThreshold, 0},
      {v1::Detection::GAUSSIAN, settings.gaussian_threshold, kLeastGaussianThreshold, 0},
      {v1::Detection::PULSE, settings.pulse_threshold, kLeastPulseThreshold, 2},
      {v1::Detection::TRIPLET, settings.triplet_threshold, kLeastTripletThreshold, 1.5}};
  std::erase_if(rules, [&](const ThresholdRule& rule) {
    return expected_false_alarms(plan, rule.type) == 0;  // It does not run.
  });
  return rules;
}

// Puts the plan's threshold where noise gives no more than `false_alarms`.
void fit_threshold(const ThresholdRule& rule, double false_alarms, double tracks, Plan& plan) {
  double& threshold = threshold_in(plan, rule.type);
  double low = rule.least;
  double high = 16 * rule.least;
  while (high - low > 0.002) {
    threshold = (low + high) / 2;
    (expected_false_alarms(plan, rule.type, tracks) > false_alarms ? low : high) = threshold;
  }
  threshold = std::round(100 * high) / 100;
}

void fit_final_thresholds(const std::vector<ThresholdRule>& rules, double false_alarms,
                          double tracks, Plan& plan) {
  for (const ThresholdRule& rule : rules) {
    if (rule.given) {
      threshold_in(plan, rule.type) = *rule.given;
    } else {
      fit_threshold(rule, false_alarms / static_cast<double>(rules.size()), tracks, plan);
    }
  }
}

void write_thresholds(const Plan& plan, v1::NarrowbandSearch& search) {
  search.mutable_spikes()->set_threshold(plan.spikes.threshold);
  search.mutable_autocorrelations()->set_threshold(plan.autocorrelations.threshold);
  search.mutable_gaussians()->set_peak_power_threshold(
      std::max(plan.gaussians.peak_power_threshold, kLeastGaussianThreshold));
  search.mutable_pulses()->set_threshold(plan.pulses.threshold);
  search.mutable_triplets()->set_threshold(plan.triplet_threshold);
}

// It is 1 for a search in one stage, which the plan must describe.
uint32_t choose_drifts_a_step(const std::vector<ThresholdRule>& rules, const Plan& plan) {
  double ratio = std::numeric_limits<double>::infinity();
  for (const ThresholdRule& rule : rules)
    ratio = std::min(ratio, rule.leads / expected_false_alarms(plan, rule.type));
  if (plan.pair_count() < kLeastPairsForTwoStages || ratio < kLeastLeadRatioForHalves) return 1;
  return ratio < kLeastLeadRatioForThirds ? 2 : 3;
}

// A plan's last rate may lie nearly a step under its limit. Half a step more puts one within half a
// step of every drift.
void widen_chirp_ranges(v1::Unit& unit) {
  const Beam beam(unit);
  std::vector<v1::ChirpRange> ranges;
  for (uint32_t length = kMinFftLength; length <= unit.narrowband().fft_lengths(); length *= 2) {
    v1::ChirpRange& own = ranges.emplace_back();
    own.set_fft_lengths(length);
    for (const v1::ChirpRange& range : unit.narrowband().chirp_ranges()) {
      if ((range.fft_lengths() & length) != 0) own.set_limit_hz_per_s(range.limit_hz_per_s());
    }
    const double half_step_hz_per_s = beam.chirp_step_hz_per_s(length) / 2;
    own.set_limit_hz_per_s(own.limit_hz_per_s() +
                           std::min(half_step_hz_per_s, own.limit_hz_per_s()));
  }
  unit.mutable_narrowband()->mutable_chirp_ranges()->Assign(ranges.begin(), ranges.end());
}

void add_second_stage(const std::vector<ThresholdRule>& rules, double false_alarms,
                      uint32_t drifts_a_step, v1::Unit& unit) {
  v1::NarrowbandSearch& search = *unit.mutable_narrowband();
  const double max_drift_hz_per_s = search.chirp_ranges().rbegin()->limit_hz_per_s();
  search.set_chirp_resolution_bins(drifts_a_step * search.chirp_resolution_bins());
  widen_chirp_ranges(unit);
  Plan plan = make_plan(unit);

  v1::FollowUp& follow_up = *search.mutable_follow_up();
  follow_up.set_drifts_a_step(drifts_a_step);
  follow_up.set_max_drift_hz_per_s(max_drift_hz_per_s);
  fit_final_thresholds(rules, false_alarms, tracks_a_trial(search), plan);
  follow_up.set_spike_threshold(plan.spikes.threshold);
  follow_up.set_pulse_threshold(plan.pulses.threshold);
  follow_up.set_triplet_threshold(plan.triplet_threshold);
  // A shorter chunk could hold a lead, but never three bursts that pass.
  search.mutable_triplets()->set_min_chunk_length(
      static_cast<uint32_t>(std::min(std::ceil(3 * plan.triplet_threshold), 128.0)));
  for (const ThresholdRule& rule : rules) fit_threshold(rule, rule.leads, 1, plan);
  write_thresholds(plan, search);
}

}  // namespace

void set_thresholds(const SearchSettings& settings, double false_alarms, v1::Unit& unit) {
  Plan plan = make_plan(unit);
  const std::vector<ThresholdRule> rules = rules_for(settings, plan);
  fit_final_thresholds(rules, false_alarms, 1, plan);
  const bool can_follow_up = !settings.beam_crossing_s && !settings.autocorrelations;
  if (const uint32_t drifts_a_step = can_follow_up ? choose_drifts_a_step(rules, plan) : 1;
      drifts_a_step > 1) {
    add_second_stage(rules, false_alarms, drifts_a_step, unit);
  } else {
    write_thresholds(plan, *unit.mutable_narrowband());
  }
}

}  // namespace chirpgrid
