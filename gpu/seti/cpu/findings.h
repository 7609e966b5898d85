#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>

#include "gpu/seti/cpu/cell_floors.h"
#include "workunits/seti/plan/nomination.h"
#include "workunits/seti/plan/plan.h"

namespace chirpgrid::cpu {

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
