// Where the kernels of a range leave what they find.

#pragma once

#include <span>

#include "gpu/opencl/queue.h"
#include "gpu/seti/gaussian_gates.h"
#include "gpu/seti/opencl/jobs.h"
#include "gpu/seti/pair_jobs.h"

namespace chirpgrid::opencl {

class RangeOutput {
 public:
  // Both must outlast it.
  RangeOutput(Queue& queue, const Plan& plan, uint32_t most_nominations);

  // For a new unit.
  void clear_cells();
  void start(std::span<const PairJob> jobs, const BestSoFar& best);
  // Waits for the range's kernels.
  Screening fetch();

  // `first_job` is among those of `start`.
  [[nodiscard]] Batch batch(const LengthPlan& length, uint32_t first_job, uint32_t jobs) const;

  // Launches a kernel whose first parameters are SCREEN_PARAMETERS.
  void launch(Kernel& kernel, Grid grid, const Batch& batch, const auto&... arguments) {
    queue_.launch(kernel, grid, batch, jobs_, state_, found_, cell_floors_, arguments...);
  }

  [[nodiscard]] const RangeState& first_state() const { return first_state_; }
  [[nodiscard]] const GaussianGates& gaussian_gates() const { return gaussian_gates_; }
  [[nodiscard]] const Buffer& trace_sums() const { return trace_sums_; }
  [[nodiscard]] float trace_unit() const;
  // Two for each job, which start at 0.
  [[nodiscard]] const Buffer& counters() const { return counters_; }

 private:
  void add_nomination(const Found& found, Screening& screening) const;

  Queue& queue_;
  const Plan& plan_;
  uint32_t most_nominations_;
  size_t job_count_ = 0;
  BestSoFar best_;
  RangeState first_state_{};
  GaussianGates gaussian_gates_{};
  Buffer jobs_{queue_.device()};
  Buffer state_{queue_.device()};
  Buffer found_{queue_.device()};
  Buffer cell_floors_{queue_.device()};
  Buffer trace_sums_{queue_.device()};
  Buffer counters_{queue_.device()};
};

}  // namespace chirpgrid::opencl
