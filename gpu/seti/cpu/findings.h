#pragma once

#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <vector>

#include "workunits/seti/plan/nomination.h"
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

inline constexpr size_t kMaxNominations = 250'000;

// What the threads have found in one range of pairs. Any of them may call.
class Findings {
 public:
  Findings(const Plan& plan, PairRange range, const BestSoFar& best, CellFloors& cells);

  [[nodiscard]] const BestSoFar& best() const { return best_; }

  // The value that a spike, autocorrelation or pulse must reach to contend for best signal: the
  // confirmed best, or the largest `low` nominated so far.
  [[nodiscard]] float floor(Nomination::Type type) const;

  // No fit with a smaller null chi-square can be reported or become the best.
  [[nodiscard]] float least_null_chi_square() const { return least_null_chi_square_; }

  // Keeps the nomination unless it is a mere contender under the floor, or is beaten in its cell.
  void add(const Nomination& nomination);
  void set_trace(uint32_t pair, uint8_t byte) { screening_.trace[pair - range_.first] = byte; }

  // Once closed, because the buffer is full or the range discarded, it only needs the trace.
  void close() { closed_ = true; }
  [[nodiscard]] bool closed() const { return closed_; }

  // After the last pair.
  Screening take();

 private:
  [[nodiscard]] bool is_outdone(const Nomination& nomination) const;

  PairRange range_;
  BestSoFar best_;
  CellFloors* cells_;
  float least_null_chi_square_;
  std::array<std::atomic<float>, 3> floors_;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  Screening screening_;
};

}  // namespace chirpgrid::cpu
