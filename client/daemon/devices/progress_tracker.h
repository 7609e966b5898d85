#pragma once

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/devices/unit_pipeline.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// Counts the time, energy and speed of a runner's searches, and saves their checkpoints.
class ProgressTracker {
 public:
  ProgressTracker(SharedState& shared, Guarded<RunnerView>& view) : shared_(shared), view_(view) {}

  // The other methods speak of this unit, which must last while they are called.
  void begin(ReadyUnit& ready);
  // Counts the time since `begin` or `go_on` as work. Says whether the runner still has the unit.
  bool count_work(const SearchProgress& progress, double power_w);
  // Saves a checkpoint if one is due or the runner is leaving. The time since count_work was rest.
  void go_on(const SearchProgress& progress, bool leaving);

  // The work since this last returned any, once there is at least so much of it, and otherwise 0.
  Duration take_work_time(Duration least);

 private:
  SharedState& shared_;
  Guarded<RunnerView>& view_;
  ReadyUnit* ready_ = nullptr;
  Instant start_;
  double start_fraction_ = 0;
  Instant working_since_;
  Instant next_checkpoint_;
  Duration work_time_{0};
  // Sums in which older work counts for less.
  double recent_units_ = 0;
  double recent_seconds_ = 0;
};

}  // namespace chirpgrid
