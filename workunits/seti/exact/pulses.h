// The pulse search of one chunk, in float64. It folds the chunk at each trial period
// (plan/folds.h), and then halves the period level by level by folding the profile itself. A
// profile's peak is a pulse if noise would seldom reach it.

#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "workunits/seti/exact/pair_powers.h"
#include "workunits/seti/plan/folds.h"

namespace chirpgrid {

// The peak of one folded profile, in units of the chunk's mean.
struct FoldPeak {
  Period period;
  uint32_t level = 0;
  double height = 0;
  double threshold = 0;

  [[nodiscard]] double samples_summed() const { return period.base_folds << level; }
  [[nodiscard]] bool passes() const { return height > threshold; }
  // Under the first rule, a chunk reports the passing fold with the largest excess.
  [[nodiscard]] double excess() const { return (height - threshold) / samples_summed(); }
  [[nodiscard]] double score() const {
    return (height - samples_summed()) / (threshold - samples_summed());
  }
};

// Folds the chunks of one unit, and remembers the thresholds that it has needed. For one thread.
class PulseFolder {
 public:
  // A peak for each level of a trial period, in a chunk that is not silent.
  std::vector<FoldPeak> fold(const Chunk& chunk, Period period);
  v1::SetiRecord detection(const Chunk& chunk, const FoldPeak& peak);

 private:
  void fold_base(const Chunk& chunk, Period period);
  void fold_in_half();

  std::vector<double> profile_;
  std::unordered_map<uint64_t, double> thresholds_;
};

}  // namespace chirpgrid
