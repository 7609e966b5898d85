#include "workunits/tones/check/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "workunits/tones/exact/findings.h"
#include "workunits/tones/screen/stripe_screen.h"

namespace chirpgrid::tones {
namespace {

// A filter's weights are float32, and the last bit of one may differ between maths libraries.
constexpr double kSumTolerance = 1e-6;
constexpr double kAuditShare = 0.03;         // Of the search's time.
constexpr double kOperationsASecond = 2e10;  // Of one core.
// Engines cut the same tiles, and so agree far better with each other than with the exact sums. The
// highest sums of noise differ from stripe to stripe by about 5%.
constexpr double kTraceTolerance = 0.002;

std::string path_text(const Path& path) {
  return fmt::format("the path of fan {}, drift {} and point {}", path.fan(), path.drift(),
                     path.point());
}

// A result that is full need not hold any path that ranks under this.
double least_rank_kept(const Plan& plan, const v1::ToneResult& result) {
  if (std::cmp_less(result.paths_size(), kMostPaths))
    return -std::numeric_limits<double>::infinity();
  double least = std::numeric_limits<double>::infinity();
  for (const Path& path : result.paths()) least = std::min(least, rank_of(plan, path));
  return least;
}

}  // namespace

std::optional<std::string> fault_of_form(const Plan& plan, const v1::ToneResult& result) {
  if (result.trials_done() > plan.trials().size()) return "it has too many trials";
  if (std::cmp_greater(result.paths_size(), kMostPaths)) return "it has too many paths";
  const auto is_finite = [](float sum) { return std::isfinite(sum); };
  if (result.trace_size() != plan.stripes_before(result.trials_done()) ||
      !std::ranges::all_of(result.trace(), is_finite)) {
    return "its trace does not have a sum for each stripe";
  }
  const Path* before = nullptr;
  for (const Path& path : result.paths()) {
    if (!is_in_plan(plan, path)) return path_text(path) + " is not in the search";
    if (before != nullptr && cell_of(*before) >= cell_of(path))
      return path_text(path) + " is out of order, or shares its cell";
    before = &path;
  }
  return std::nullopt;
}

std::optional<std::string> recheck_paths(const Plan& plan, PathMeter& meter,
                                         v1::ToneResult& result) {
  if (auto fault = fault_of_form(plan, result)) return fault;
  if (result.trials_done() < plan.trials().size()) return "it ends before the last trial";
  for (Path& path : *result.mutable_paths()) {
    const double exact = meter.sum(path);
    if (!(std::abs(path.sum() - exact) <= kSumTolerance * exact))
      return fmt::format("{} has a sum of {:g}, not {:g}", path_text(path), exact, path.sum());
    if (exact * (1 + kSumTolerance) < plan.trial_of(path.fan()).threshold)
      return path_text(path) + " is under the threshold";
    path.set_sum(exact);
  }
  return std::nullopt;
}

ResultComparison compare_paths(const Plan& plan, PathMeter& meter, const v1::ToneResult& result,
                               const std::vector<Path>& others) {
  const double least_rank = least_rank_kept(plan, result);
  for (Path other : others) {
    const auto own = std::ranges::lower_bound(result.paths(), cell_of(other), {}, cell_of);
    const bool has_cell = own != result.paths().end() && cell_of(*own) == cell_of(other);
    if (has_cell && own->drift() == other.drift() && own->point() == other.point()) continue;
    // An engine may prefer a path of the cell that is worse by twice its margin.
    other.set_sum(meter.sum(other) * (1 - 2 * plan.margin()));
    if (other.sum() <= (has_cell ? own->sum() : plan.trial_of(other.fan()).threshold) ||
        rank_of(plan, other) <= least_rank) {
      continue;
    }
    return {"it lacks " + path_text(other)};
  }
  return {};
}

std::optional<std::string> audit_stripes(const Plan& plan, std::string_view samples,
                                         const v1::ToneResult& result, uint64_t seed,
                                         std::optional<double> search_seconds) {
  if (result.trials_done() < plan.trials().size()) return "it ends before the last trial";
  std::vector<double> costs;
  for (const Trial& trial : plan.trials()) costs.push_back(trial.operations);
  std::discrete_distribution<uint32_t> choose_trial(costs.begin(), costs.end());
  std::mt19937_64 random(seed);
  double budget = kAuditShare * kOperationsASecond * search_seconds.value_or(1e9);
  StripeScreen screen;
  PathMeter meter(plan, samples);
  for (int audited = 0; audited < kAuditedStripes && budget >= 0; ++audited) {
    const uint32_t index = choose_trial(random);
    const Trial& trial = plan.trials()[index];
    const auto stripe = static_cast<int32_t>(random() % trial.points / plan.stripe_points());
    budget -= trial.operations / trial.stripes;
    const double claimed = result.trace(trial.first_stripe + stripe);
    const auto agrees = [&](double sum) {
      return std::abs(claimed - sum) <= kTraceTolerance * (sum + trial.noise.deviation);
    };
    std::vector<Nomination> nominations;
    if (!agrees(screen.screen_likely_paths(plan, samples, index, stripe, nominations))) {
      nominations.clear();
      const double highest = screen.screen(plan, samples, index, stripe, nominations);
      if (!agrees(highest)) {
        return fmt::format("the highest sum in stripe {} of trial {} is {:g}, not {:g}", stripe,
                           index, highest, claimed);
      }
    }
    std::vector<Path> paths;
    std::ranges::transform(nominations, std::back_inserter(paths), path_of);
    if (auto omission = compare_paths(plan, meter, result, paths).omission) return omission;
  }
  return std::nullopt;
}

}  // namespace chirpgrid::tones
