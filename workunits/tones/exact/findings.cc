#include "workunits/tones/exact/findings.h"

#include <algorithm>
#include <cmath>

namespace chirpgrid::tones {
namespace {

void keep_best_ranked(const Plan& plan, v1::ToneResult& result) {
  auto& paths = *result.mutable_paths();
  if (std::cmp_less_equal(paths.size(), kMostPaths)) return;
  std::vector<std::pair<double, int>> ranks;
  for (const Path& path : paths) ranks.emplace_back(-rank_of(plan, path), ranks.size());
  std::ranges::nth_element(ranks, ranks.begin() + kMostPaths);
  ranks.resize(kMostPaths);
  std::ranges::sort(ranks, {}, &std::pair<double, int>::second);
  int kept = 0;
  for (const auto& [rank, index] : ranks) paths.SwapElements(kept++, index);
  paths.DeleteSubrange(kept, paths.size() - kept);
}

}  // namespace

double rank_of(const Plan& plan, const Path& path) {
  const Trial& trial = plan.trial_of(path.fan());
  return trial.noise.power_of(path.sum()) + trial.relief - plan.search().threshold();
}

bool confirm(const Plan& plan, PathMeter& meter, TrialRange trials, const Screening& screening,
             v1::ToneResult& result) {
  const auto is_finite = [](float sum) { return std::isfinite(sum); };
  if (std::ssize(screening.trace) != plan.stripes_before(trials.end) - result.trace_size() ||
      !std::ranges::all_of(screening.trace, is_finite)) {
    return false;
  }
  std::vector<Path> paths;
  std::ranges::transform(screening.nominations, std::back_inserter(paths), path_of);
  std::ranges::sort(paths, {}, cell_of);
  if (std::ranges::adjacent_find(paths, {}, cell_of) != paths.end()) return false;
  for (Path& path : paths) {
    if (!is_in_plan(plan, path)) return false;
    const auto trial = static_cast<uint32_t>(plan.fans()[path.fan()].trial);
    const double exact = meter.sum(path);
    if (trial < trials.first || trial >= trials.end ||
        !(std::abs(path.sum() - exact) <= 4 * plan.margin() * exact)) {
      return false;
    }
    path.set_sum(exact);
    if (exact >= plan.trials()[trial].threshold) *result.add_paths() = path;
  }
  keep_best_ranked(plan, result);
  result.mutable_trace()->Add(screening.trace.begin(), screening.trace.end());
  result.set_trials_done(trials.end);
  return true;
}

}  // namespace chirpgrid::tones
