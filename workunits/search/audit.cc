#include "workunits/search/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "workunits/search/audit_screen.h"
#include "workunits/search/recheck.h"
#include "workunits/search/recheck_record.h"
#include "workunits/search/trace.h"

namespace chirpgrid {
namespace {

std::set<uint32_t> draw_pairs(const Plan& plan, uint32_t covered, uint64_t seed, uint32_t wanted) {
  std::set<uint32_t> drawn;
  if (covered <= wanted) {
    for (uint32_t pair = 0; pair < covered; ++pair) drawn.insert(pair);
    return drawn;
  }
  std::vector<double> costs(covered);
  for (uint32_t pair = 0; pair < covered; ++pair) costs[pair] = plan.operations(pair);
  std::discrete_distribution<uint32_t> by_cost(costs.begin(), costs.end());
  std::mt19937_64 random(seed);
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
        result_(result),
        best_(result.overflow() ? INFINITY : best_score(unit.plan, result, v1::Detection::SPIKE)),
        skirts_(unit.plan) {
    for (const v1::Detection& record : result.detections()) {
      if (unit.plan.keeps_strongest() && is_searched(unit.plan, record.type(), place_of(record))) {
        skirts_.add(record);
      }
    }
  }

  // Weaker spikes can be neither missing nor better than the best.
  [[nodiscard]] double least_power() const { return std::min(unit_.plan.spikes.threshold, best_); }

  [[nodiscard]] Fault find_fault(PairPowers& powers, const AuditScreen& screen) const {
    std::optional<SpectrumPeaks> peaks;
    uint32_t spectrum = 0;
    for (const AuditScreen::Spike& spike : screen.spikes) {
      if (is_surely_hidden(powers.pair(), spike)) continue;
      if (!peaks || spike.spectrum != spectrum) {
        spectrum = spike.spectrum;
        peaks.emplace(powers, v1::Detection::SPIKE, spectrum);
        if (Fault fault = candidate_fault(*peaks)) return fault;
      }
      if (Fault fault = cell_fault(peaks->detection(spike.bin))) return fault;
    }
    return std::nullopt;
  }

 private:
  // A carrier lifts bins in every spectrum. This spares them float64.
  [[nodiscard]] bool is_surely_hidden(uint32_t pair, const AuditScreen::Spike& spike) const {
    const Plan& plan = unit_.plan;
    return plan.keeps_strongest() && spike.most_power <= best_ &&
           skirts_.may_hide(
               plan.cell_of({Nomination::Kind::kSpike, true, pair, spike.bin, spike.spectrum, {}}),
               spike.most_power);
  }

  [[nodiscard]] Fault cell_fault(const v1::Detection& spike) const {
    if (unit_.plan.keeps_strongest() && !is_hidden(unit_.plan, skirts_, spike) &&
        RecordChecker(unit_).standing(spike) == Standing::kYes) {
      return "it leaves out " + describe_record(spike);
    }
    return std::nullopt;
  }

  [[nodiscard]] Fault candidate_fault(const SpectrumPeaks& peaks) const {
    for (const uint32_t bin : peaks.candidates()) {
      const v1::Detection spike = peaks.detection(bin);
      if (clearly_beats(v1::Detection::SPIKE, spike.score(), best_)) {
        return describe_record(spike) + " beats its best signal";
      }
      if (unit_.plan.keeps_strongest() || spike.score() <= peaks.settings().threshold) break;
      const auto& reported = result_.detections();
      const auto same = [&](const auto& other) { return record_key(other) == record_key(spike); };
      if (std::none_of(reported.begin(), reported.end(), same) &&
          RecordChecker(unit_).standing(spike) == Standing::kYes) {
        return "it leaves out " + describe_record(spike);
      }
    }
    return std::nullopt;
  }

  const PreparedUnit& unit_;
  const v1::Result& result_;
  double best_;
  Skirts skirts_;
};

}  // namespace

std::optional<std::string> audit_result(const PreparedUnit& unit, const v1::Result& result,
                                        uint64_t seed, uint32_t pairs) {
  const std::string& trace = result.trace();
  if (trace.size() > unit.plan.pair_count()) return "its trace is longer than the plan";
  const SpikeAudit spikes(unit, result);
  for (const uint32_t pair : draw_pairs(unit.plan, trace.size(), seed, pairs)) {
    const AuditScreen screen = screen_for_audit(unit, pair, spikes.least_power());
    PairPowers powers(unit, pair);
    if (!trace_bytes_agree(screen.trace, trace[pair]) &&
        !trace_bytes_agree(powers.trace(), trace[pair])) {
      return fmt::format("its trace of pair {} is wrong", pair);
    }
    if (Fault fault = spikes.find_fault(powers, screen)) return fault;
  }
  return std::nullopt;
}

}  // namespace chirpgrid
