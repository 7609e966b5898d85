#include "gpu/seti/pair_jobs.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace chirpgrid {

int batch_kind(const Plan& plan, uint32_t pair) {
  return 2 * plan.pairs[pair].length_index + (plan.pairs[pair].pulses ? 0 : 1);
}

bool seeks_best_pulse(const Plan& plan, PairRange range, const BestSoFar& best) {
  return (range.first == 0 || best.pulse <= plan.pulses.best_score_threshold) &&
         std::ranges::any_of(plan.lengths, &LengthPlan::pulses);
}

void list_jobs(const Plan& plan, PairRange range, bool longest_first, std::span<PairJob> jobs) {
  // A counting sort, since the host's time matters.
  const size_t ranks = 4 * plan.lengths.size();
  const auto rank = [&](uint32_t pair) {
    const size_t rising = 2 * batch_kind(plan, pair) + (plan.pairs[pair].chirp_steps < 0 ? 1 : 0);
    return longest_first ? ranks - 1 - rising : rising;
  };
  std::vector<uint32_t> next(ranks);
  for (uint32_t pair = range.first; pair < range.end; ++pair) ++next[rank(pair)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (uint32_t pair = range.first; pair < range.end; ++pair) {
    jobs[next[rank(pair)]++] = {plan.chirp_fixed_point(pair), pair, pair - range.first};
  }
}

size_t count_alike(const Plan& plan, std::span<const PairJob> jobs) {
  const int kind = batch_kind(plan, jobs.front().pair);
  return std::ranges::partition_point(
             jobs, [&](const PairJob& job) { return batch_kind(plan, job.pair) == kind; }) -
         jobs.begin();
}

}  // namespace chirpgrid
