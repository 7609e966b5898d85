#pragma once

#include <cstdint>
#include <vector>

#include "gpu/seti/cpu/kernels.h"

namespace chirpgrid::cpu {

// Folds in float32 the few families of a chunk that the coarse folds could not rule out.
class Refolder {
 public:
  Refolder(PairContext& pair, const Chunk& chunk, std::vector<Row>& profile)
      : pair_(&pair), chunk_(&chunk), profile_(&profile) {}

  // Mere contenders for best pulse are nominated at once.
  void refold(uint32_t family);

  // A chunk reports only its fold with the largest excess over the threshold for each sample
  // summed, or under the strongest rule with the largest score. So those that may pass wait for
  // this, and are nominated as such unless surely beaten.
  void finish();

 private:
  struct Candidate {
    uint32_t lane;
    Period period;
    Interval score;
    Interval excess;
  };

  [[nodiscard]] std::vector<Row> capped_rows() const;
  void judge(Period period, const double* thresholds, std::span<const Row> peaks,
             const Row& totals);
  void nominate(const Candidate& candidate, bool may_be_reported);

  PairContext* pair_;
  const Chunk* chunk_;
  std::vector<Row>* profile_;
  std::vector<Row> rows_;  // Made for the first family.
  std::vector<Candidate> waiting_;
  Row sure_excess_{};
};

}  // namespace chirpgrid::cpu
