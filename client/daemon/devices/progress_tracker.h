#pragma once

#include <spdlog/spdlog.h>

#include <cmath>
#include <utility>

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/devices/unit_pipeline.h"
#include "client/daemon/shared_state.h"

namespace chirpgrid {

// Counts the time, energy and speed of a runner's searches, and saves their checkpoints.
class ProgressTracker {
 public:
  ProgressTracker(SharedState& shared, Guarded<RunnerView>& view) : shared_(shared), view_(view) {}

  // The other methods speak of this unit, which must last while they are called.
  void begin(ReadyUnit& ready) {
    ready_ = &ready;
    start_ = working_since_ = instant_now();
    start_fraction_ = ready.progress.fraction_done();
    next_checkpoint_ = from_now(Duration(shared_.preferences.get().checkpoint_seconds));
    const std::string& name = ready.unit->settings().name();
    if (start_fraction_ > 0)
      spdlog::debug("unit {} resumes at {:.0f}%", name, 100 * start_fraction_);
    view_.change([&](RunnerView& view) {
      view.unit = name;
      view.fraction_done = start_fraction_;
    });
  }

  // Counts the time since `begin` or `go_on` as work. Says whether the runner still has the unit.
  bool count_work(const SearchProgress& progress, double power_w) {
    constexpr double kMemorySeconds = 600;
    // A search that ends early must not make the device look fast.
    const double done =
        progress.fraction_done >= 1 ? progress.checkpoint_fraction : progress.fraction_done;
    v1::TaskProgress& totals = ready_->progress;
    const double seconds = Duration(instant_now() - working_since_).count();
    const double fade = std::exp(-seconds / kMemorySeconds);
    const double share = shared_.preferences.get().time_share_percent / 100;
    recent_units_ = recent_units_ * fade + done - totals.fraction_done();
    recent_seconds_ = recent_seconds_ * fade + seconds / share;
    work_time_ += Duration(seconds);
    totals.set_fraction_done(done);
    totals.set_compute_s(totals.compute_s() + seconds);
    totals.set_energy_joules(totals.energy_joules() + seconds * power_w);
    view_.change([&](RunnerView& view) {
      view.fraction_done = done;
      view.fraction_per_s = (done - start_fraction_) / Duration(instant_now() - start_).count();
      view.units_per_s = recent_units_ / recent_seconds_;
    });
    return shared_.queue.show_progress(ready_->claim, progress.fraction_done);
  }

  // Saves a checkpoint if one is due or the runner is leaving. The time since count_work was rest.
  void go_on(const SearchProgress& progress, bool leaving) {
    working_since_ = instant_now();
    if (progress.fraction_done >= 1 || (!leaving && working_since_ < next_checkpoint_)) return;
    v1::TaskProgress saved = ready_->progress;
    saved.set_checkpoint(progress.checkpoint);
    saved.set_fraction_done(progress.checkpoint_fraction);
    shared_.queue.save_progress(ready_->claim, std::move(saved));
    next_checkpoint_ = from_now(Duration(shared_.preferences.get().checkpoint_seconds));
  }

  // The work since this last returned any, once there is at least so much of it, and otherwise 0.
  Duration take_work_time(Duration least) {
    return work_time_ < least ? Duration::zero() : std::exchange(work_time_, {});
  }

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
