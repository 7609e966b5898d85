#include "gpu/seti/cpu/findings.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "workunits/seti/plan/statistics.h"

namespace chirpgrid::cpu {
namespace {

float rounded_down(double value) { return std::nextafter(static_cast<float>(value), -INFINITY); }

size_t floor_index(Nomination::Type type) {
  if (type == Nomination::kSpike) return 0;
  return type == Nomination::kAutocorrelation ? 1 : 2;
}

bool has_floor(Nomination::Type type) {
  return type == Nomination::kSpike || type == Nomination::kAutocorrelation ||
         type == Nomination::kPulse;
}

// The score never falls with the null chi-square, and is at its largest for a perfect fit.
double null_chi_square_to_matter(const Plan& plan, const BestSoFar& best) {
  const GaussianPlan& gaussians = plan.gaussians;
  double enough = gaussians.null_chi_square_threshold;
  if (best.gaussian_reported || std::ranges::none_of(plan.lengths, &LengthPlan::gaussians)) {
    return enough;
  }
  double too_little = 0;
  for (int halving = 0; halving < 16; ++halving) {
    const double middle = (too_little + enough) / 2;
    const double score =
        gaussian_evidence(gaussians.series_length, 0, middle) - gaussians.threshold_evidence;
    (score < best.gaussian ? too_little : enough) = middle;
  }
  return too_little;
}

auto place_of(const Nomination& nomination) {
  return std::tie(nomination.pair, nomination.type, nomination.bin, nomination.position,
                  nomination.period.base_folds, nomination.period.steps);
}

}  // namespace

Findings::Findings(const Plan& plan, PairRange range, const BestSoFar& best, CellFloors& cells)
    : range_(range),
      best_(best),
      cells_(&cells),
      least_null_chi_square_(rounded_down(null_chi_square_to_matter(plan, best))),
      floors_{rounded_down(best.spike), rounded_down(best.autocorrelation),
              rounded_down(std::max(best.pulse, plan.pulses.best_score_threshold))} {
  screening_.trace.resize(range.size());
}

float Findings::floor(Nomination::Type type) const { return floors_[floor_index(type)]; }

bool Findings::is_outdone(const Nomination& nomination) const {
  if (nomination.may_be_reported) return cells_->outdo(nomination);
  return has_floor(nomination.type) && nomination.high < floor(nomination.type);
}

void Findings::add(const Nomination& nomination) {
  if (closed() || is_outdone(nomination)) return;

  const std::lock_guard lock(mutex_);
  if (screening_.nominations.size() == kMaxNominations) {
    screening_.buffer_full = true;
    close();
    return;
  }
  screening_.nominations.push_back(nomination);
  cells_->raise(nomination);
  if (has_floor(nomination.type)) {
    floors_[floor_index(nomination.type)] = std::max(floor(nomination.type), nomination.low);
  }
}

Screening Findings::take() {
  std::vector<Nomination>& nominations = screening_.nominations;
  if (screening_.buffer_full) nominations = {};
  std::erase_if(nominations, [this](const Nomination& one) { return is_outdone(one); });
  std::ranges::sort(nominations, {}, place_of);
  return std::move(screening_);
}

}  // namespace chirpgrid::cpu
