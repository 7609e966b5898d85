#include "client/daemon/devices/progress_tracker.h"

#include <spdlog/spdlog.h>

#include <cmath>
#include <utility>

namespace chirpgrid {

void ProgressTracker::begin(ReadyUnit& ready) {
  ready_ = &ready;
  start_ = working_since_ = instant_now();
  start_fraction_ = ready.progress.fraction_done();
  next_checkpoint_ = from_now(Duration(shared_.preferences.get().checkpoint_seconds));
  const std::string& name = ready.unit->settings().name();
  if (start_fraction_ > 0) spdlog::debug("unit {} resumes at {:.0f}%", name, 100 * start_fraction_);
  view_.change([&](RunnerView& view) {
    view.unit = name;
    view.fraction_done = start_fraction_;
  });
}

bool ProgressTracker::count_work(const SearchProgress& progress, double power_w) {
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

void ProgressTracker::go_on(const SearchProgress& progress, bool leaving) {
  working_since_ = instant_now();
  if (progress.fraction_done >= 1 || (!leaving && working_since_ < next_checkpoint_)) return;
  v1::TaskProgress saved = ready_->progress;
  saved.set_checkpoint(progress.checkpoint);
  saved.set_fraction_done(progress.checkpoint_fraction);
  shared_.queue.save_progress(ready_->claim, std::move(saved));
  next_checkpoint_ = from_now(Duration(shared_.preferences.get().checkpoint_seconds));
}

Duration ProgressTracker::take_work_time(Duration least) {
  return work_time_ < least ? Duration::zero() : std::exchange(work_time_, {});
}

}  // namespace chirpgrid
