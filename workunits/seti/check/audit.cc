#include "workunits/seti/check/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "workunits/seti/check/audit_screen.h"
#include "workunits/seti/check/recheck.h"
#include "workunits/seti/check/selection.h"
#include "workunits/seti/exact/triplets.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid {
namespace {

std::set<uint32_t> draw_pairs(const Plan& plan, uint32_t covered, uint32_t wanted,
                              std::mt19937_64& random) {
  std::set<uint32_t> drawn;
  if (covered <= wanted) {
    for (uint32_t pair = 0; pair < covered; ++pair) drawn.insert(pair);
    return drawn;
  }
  std::vector<double> costs(covered);
  for (uint32_t pair = 0; pair < covered; ++pair) costs[pair] = plan.operations(pair);
  std::discrete_distribution<uint32_t> by_cost(costs.begin(), costs.end());
  // Bounded, since a few pairs may hold nearly all of the cost.
  for (uint32_t tries = 0; drawn.size() < wanted && tries < 100 * wanted; ++tries) {
    drawn.insert(by_cost(random));
  }
  return drawn;
}

using Fault = std::optional<std::string>;

// Looks in one pair's spectra for spikes that the result should hold.
class SpikeAudit {
 public:
  SpikeAudit(const PreparedUnit& unit, const v1::Result& result)
      : unit_(unit),
        best_(result.overflow() ? INFINITY : best_score(unit.plan, result, v1::Detection::SPIKE)),
        selection_(RecordSelection::of(unit.plan, result)) {}

  // Weaker spikes can be neither missing nor better than the best.
  [[nodiscard]] double least_power() const { return std::min(unit_.plan.spikes.threshold, best_); }

  [[nodiscard]] Fault find_fault(PairPowers& powers, const AuditScreen& screen) const {
    RecordChecker checker(unit_);
    std::optional<SpectrumPeaks> peaks;
    std::vector<uint32_t> candidates;
    uint32_t spectrum = 0;
    for (const AuditScreen::Spike& spike : screen.spikes) {
      if (is_surely_hidden(powers.pair(), spike)) continue;
      if (!peaks || spike.spectrum != spectrum) {
        spectrum = spike.spectrum;
        candidates = peaks.emplace(powers, v1::Detection::SPIKE, spectrum).candidates();
      }
      if (!unit_.plan.rule.every_bin_competes && std::ranges::count(candidates, spike.bin) == 0)
        continue;
      const v1::SetiRecord record = peaks->detection(spike.bin);
      if (clearly_beats(v1::Detection::SPIKE, record.score(), best_)) {
        return describe_record(record) + " beats its best signal";
      }
      if (selection_->lacks(record, checker) == Standing::kYes) {
        return "it leaves out " + describe_record(record);
      }
    }
    return std::nullopt;
  }

 private:
  // A carrier lifts bins in every spectrum. This spares them float64.
  [[nodiscard]] bool is_surely_hidden(uint32_t pair, const AuditScreen::Spike& spike) const {
    const Nomination place{Nomination::kSpike, true, pair, spike.bin, spike.spectrum, {}};
    return spike.most_power <= best_ && selection_->may_hide(place, spike.most_power, 0);
  }

  const PreparedUnit& unit_;
  double best_;
  std::unique_ptr<RecordSelection> selection_;
};

// Runs small pieces of the other four searches, and lists what they find as a replica would.
class SearchSampler {
 public:
  SearchSampler(const PreparedUnit& unit, const v1::Result& result, std::mt19937_64& random)
      : unit_(unit), result_(result), random_(random) {}

  void sample_each_search() {
    if (auto powers = draw_pair(v1::Detection::AUTOCORRELATION)) sample_autocorrelations(*powers);
    if (auto powers = draw_pair(v1::Detection::GAUSSIAN)) sample_gaussians(*powers);
    if (auto powers = draw_pair(v1::Detection::PULSE)) sample_pulses(*powers);
    if (auto powers = draw_pair(v1::Detection::TRIPLET)) sample_triplets(*powers);
  }

  [[nodiscard]] const v1::Result& found() const { return found_; }

 private:
  // Each series or chunk costs about a millisecond.
  static constexpr uint32_t kUsualPieces = 2;
  // Noise alone gives nearly every unit a best Gaussian and a best pulse. Where a result has none,
  // it is worth some 20 ms to look for one.
  static constexpr uint32_t kSeriesForMissingBest = 4096;
  static constexpr uint32_t kPowersForMissingBest = 1 << 18;
  static constexpr double kMostShareOfSearch = 0.005;  // Which bounds that for a small unit.
  static constexpr uint32_t kPeriods = 16;

  uint32_t draw_below(size_t end) { return static_cast<uint32_t>(random_() % end); }

  std::optional<PairPowers> draw_pair(v1::Detection::Type type) {
    const Plan& plan = unit_.plan;
    const uint32_t position = type == v1::Detection::GAUSSIAN ? plan.gaussians.first_position : 0;
    std::vector<uint32_t> pairs;
    std::vector<double> costs;
    for (uint32_t pair = 0; pair < result_.trace().size(); ++pair) {
      if (!is_searched(plan, type, {pair, 1, position})) continue;
      pairs.push_back(pair);
      costs.push_back(type == v1::Detection::PULSE ? plan.length_of(pair).pulse_operations : 1);
    }
    if (pairs.empty()) return std::nullopt;
    std::discrete_distribution<uint32_t> by_cost(costs.begin(), costs.end());
    return PairPowers(unit_, pairs[by_cost(random_)]);
  }

  Chunk draw_chunk(PairPowers& powers) {
    const uint32_t bin = 1 + draw_below(powers.length().fft_length - 1);
    return {powers, bin, draw_below(powers.length().chunks.count)};
  }

  [[nodiscard]] bool lacks_best(v1::Detection::Type type) const {
    return !result_.overflow() &&
           std::ranges::count(result_.best(), type, &v1::SetiRecord::type) == 0;
  }

  [[nodiscard]] bool beats_best(v1::Detection::Type type, double score) const {
    return !result_.overflow() && score > std::max(best_score(unit_.plan, result_, type),
                                                   best_score(unit_.plan, found_, type));
  }

  void note(const v1::SetiRecord& record, bool passes) {
    if (passes) *found_.add_detections() = record;
    if (!beats_best(record.type(), record.score())) return;
    const auto held =
        std::ranges::find(*found_.mutable_best(), record.type(), &v1::SetiRecord::type);
    (held == found_.mutable_best()->end() ? *found_.add_best() : *held) = record;
  }

  void sample_autocorrelations(PairPowers& powers) {
    const SpectrumPeaks lags(powers, v1::Detection::AUTOCORRELATION,
                             draw_below(powers.length().spectra));
    for (const uint32_t lag : lags.candidates()) {
      note(lags.detection(lag), lags.power(lag) > lags.settings().threshold);
    }
  }

  void sample_gaussians(PairPowers& powers) {
    const GaussianPlan& plan = unit_.plan.gaussians;
    const uint32_t bins = powers.length().fft_length - 1;
    const uint32_t count =
        std::min(lacks_best(v1::Detection::GAUSSIAN) ? kSeriesForMissingBest : kUsualPieces, bins);
    const uint32_t first = draw_below(bins);
    for (uint32_t i = 0; i < count; ++i) {
      const GaussianSeries series(powers, 1 + (first + i) % bins);
      for (const GaussianFit& fit : series.fits(true)) {
        if (fit.chi_square > plan.chi_square_threshold) continue;
        const bool passes = is_reported(plan, fit);
        if (passes || beats_best(v1::Detection::GAUSSIAN, fit.score))
          note(series.detection(fit), passes);
      }
    }
  }

  void sample_pulses(PairPowers& powers) {
    const LengthPlan& length = powers.length();
    std::vector<Period> periods;
    std::ranges::sample(trial_periods(length.chunks.length), std::back_inserter(periods), kPeriods,
                        random_);
    uint32_t count = kUsualPieces;
    if (lacks_best(v1::Detection::PULSE)) {
      const double powers_to_fold = std::min<double>(
          kPowersForMissingBest, kMostShareOfSearch * unit_.plan.total_operations() / kPeriods);
      count += static_cast<uint32_t>(powers_to_fold / length.chunks.length);
    }
    for (uint32_t i = 0; i < count; ++i) {
      const Chunk chunk = draw_chunk(powers);
      if (chunk.silent()) continue;
      for (const Period period : periods) {
        const FoldPeak peak = std::ranges::max(folder_.fold(chunk, period), {}, &FoldPeak::score);
        if (peak.passes() || beats_best(v1::Detection::PULSE, peak.score()))
          note(folder_.detection(chunk, peak), peak.passes());
      }
    }
  }

  void sample_triplets(PairPowers& powers) {
    for (uint32_t i = 0; i < kUsualPieces; ++i) {
      for (const v1::SetiRecord& triplet : find_triplets(draw_chunk(powers), 1)) {
        *found_.add_detections() = triplet;
      }
    }
  }

  const PreparedUnit& unit_;
  const v1::Result& result_;
  std::mt19937_64& random_;
  PulseFolder folder_;
  v1::Result found_;
};

// What the comparisons take for granted, and a result that has not been rechecked may lack.
Fault coordinates_fault(const Plan& plan, const v1::Result& result) {
  if (result.trace().size() > plan.pair_count()) return "its trace is longer than the plan";
  if (result.overflow() && result.detections().empty()) return "it overflows with no detection";
  for (const v1::SetiRecord& record : result.detections()) {
    if (!is_searched(plan, record.type(), place_of(record)) ||
        record.fold().level() >= fold_levels(kMaxPulseChunkLength)) {
      return describe_record(record) + " is not there";
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> audit_result(const PreparedUnit& unit, const v1::Result& result,
                                        uint64_t seed, uint32_t pairs) {
  if (Fault fault = coordinates_fault(unit.plan, result)) return fault;
  const std::string& trace = result.trace();
  std::mt19937_64 random(seed);
  const SpikeAudit spikes(unit, result);
  AuditScreener screener(unit);
  for (const uint32_t pair : draw_pairs(unit.plan, trace.size(), pairs, random)) {
    const AuditScreen screen = screener.screen(pair, spikes.least_power());
    PairPowers powers(unit, pair);
    if (!trace_bytes_agree(screen.trace, trace[pair]) &&
        !trace_bytes_agree(powers.trace(), trace[pair])) {
      return fmt::format("its trace of pair {} is wrong", pair);
    }
    if (Fault fault = spikes.find_fault(powers, screen)) return fault;
  }
  SearchSampler sampler(unit, result, random);
  for (uint32_t done = 0; done < pairs; done += kAuditedPairs) sampler.sample_each_search();
  return find_omission(unit, result, sampler.found()).proven;
}

}  // namespace chirpgrid
