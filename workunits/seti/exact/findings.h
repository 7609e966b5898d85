#pragma once

#include <cstdint>
#include <span>

#include "chirpgrid/v1/result.pb.h"
#include "workunits/seti/exact/cell_table.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid {

// The result so far, and the rules that look back: the overflow cut or the cells, and the best
// signals.
class Findings {
 public:
  // Throws InputError if the checkpoint cannot be one of this plan.
  Findings(const PreparedUnit& unit, v1::Checkpoint checkpoint);

  // Under the first rule, detections must come in plan order, and those past the overflow are
  // dropped.
  void report(const v1::Detection& detection);
  [[nodiscard]] size_t room() const;

  // The strongest rule's.
  CellTable& cells() { return cells_; }
  // Brings the checkpoint up to date with the cells. Once finished, it chooses the detections.
  void settle_cells();

  // Contenders may come in any order; the earliest wins a tie. `could_be_best` saves making a
  // record.
  [[nodiscard]] bool could_be_best(v1::Detection::Type type, double score) const;
  void contend(const v1::Detection& detection);

  // A Gaussian that is not reported may be the best only if this holds for it.
  [[nodiscard]] bool precedes_reported_gaussians(uint32_t pair, uint32_t bin,
                                                 uint32_t position) const;
  void note_gaussian_fit() { checkpoint_.set_gaussian_fitted(true); }

  // The next pairs are done, and these are their trace bytes.
  void complete_pairs(std::span<const uint8_t> trace);

  [[nodiscard]] BestSoFar best_so_far() const;
  [[nodiscard]] bool overflowed() const { return checkpoint_.partial().overflow(); }
  [[nodiscard]] uint32_t pairs_done() const;
  [[nodiscard]] bool finished() const { return overflowed() || pairs_done() == plan_.pair_count(); }
  [[nodiscard]] const v1::Checkpoint& checkpoint() const { return checkpoint_; }

 private:
  [[nodiscard]] double score_to_beat(v1::Detection::Type type) const;

  const Plan& plan_;
  v1::Checkpoint checkpoint_;
  CellTable cells_;
  int first_gaussian_ = -1;  // Its index among the detections.
};

}  // namespace chirpgrid
