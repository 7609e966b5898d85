#include "gpu/seti/cpu/fold_table.h"

#include <algorithm>

#include "workunits/seti/plan/folds.h"

namespace chirpgrid::cpu {
namespace {

// Neighbours share most of their deeper profile lengths, and a threshold takes microseconds.
void add_family(FoldTable& table, double pulse_threshold, const PeriodFamily& family) {
  const PeriodFamily last = table.families.empty() ? PeriodFamily{} : table.families.back();
  for (uint32_t level = 0; level < table.levels; ++level) {
    const uint32_t length = family.profile_length >> level;
    const bool known =
        last.base_folds == family.base_folds && (last.profile_length >> level) == length;
    const double threshold =
        known ? table.thresholds[table.thresholds.size() - table.levels]
              : fold_threshold(pulse_threshold, family.base_folds << level, length);
    table.thresholds.push_back(threshold);
  }
  table.families.push_back(family);
}

}  // namespace

FoldTable make_fold_table(double pulse_threshold, uint32_t chunk_length) {
  FoldTable table;
  table.levels = fold_levels(chunk_length);
  for (uint32_t folds = kMinBaseFolds; folds <= kMaxBaseFolds; ++folds) {
    const uint32_t longest = longest_steps(chunk_length, folds);
    uint32_t steps = std::max(shortest_steps(chunk_length, folds), folds - 1);
    while (steps <= longest) {
      const uint32_t length = Period{folds, steps}.profile_length();
      const uint32_t last_steps = std::min((length + 1) * (folds - 1) - 1, longest);
      add_family(table, pulse_threshold, {folds, length, steps, last_steps});
      steps = last_steps + 1;
    }
  }
  return table;
}

}  // namespace chirpgrid::cpu
