#pragma once

#include <atomic>
#include <cmath>
#include <vector>

#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cpu {

// For each cell, this keeps a score that some detection in it surely has, so that nothing weaker is
// nominated. It lasts for the whole unit, and any thread may use it. The first rule has no cells.
class CellFloors {
 public:
  explicit CellFloors(const Plan& plan) : plan_(&plan), floors_(plan.cells.count()) {}

  [[nodiscard]] bool outdo(const Nomination& nomination) const {
    return competes(nomination) && nomination.high < floors_[plan_->cell_of(nomination)];
  }

  void raise(const Nomination& nomination) {
    if (!competes(nomination) || nomination.low <= plan_->sure_score(nomination.type)) return;
    std::atomic<float>& floor = floors_[plan_->cell_of(nomination)];
    for (float seen = floor; seen < nomination.low;)
      floor.compare_exchange_weak(seen, nomination.low);
  }

 private:
  // No Gaussian is sure until float64 has seen it.
  [[nodiscard]] bool competes(const Nomination& nomination) const {
    return !floors_.empty() && nomination.may_be_reported &&
           std::isfinite(plan_->sure_score(nomination.type));
  }

  const Plan* plan_;
  std::vector<std::atomic<float>> floors_;
};

}  // namespace chirpgrid::cpu
