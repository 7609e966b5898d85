#include "client/daemon/device_runner.h"

#include <sched.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "client/daemon/rules/rest_rules.h"
#include "client/durations.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

using RunnerState = RunnerView::State;

// Only the searcher's own threads get the low priority. A runner that was starved while it held the
// queue's lock would stall the GPUs.
std::unique_ptr<Searcher> open_politely(const Surroundings& surroundings, const Post& post) {
  const auto open = [&] {
    constexpr int kNiceness = 10;
    setpriority(PRIO_PROCESS, gettid(), std::max(kNiceness, getpriority(PRIO_PROCESS, gettid())));
    const sched_param none{};
    if (post.beside_gpus) sched_setscheduler(0, SCHED_IDLE, &none);
    return surroundings.open_searcher(post.device);
  };
  return std::async(std::launch::async, open).get();
}

std::string proof_fact(const Device& device) { return "known answer of " + device.id; }
std::string proof_of(const Device& device) { return device.driver + " " + version(); }

}  // namespace

std::string Post::label() const {
  if (!device.is_gpu()) return "the CPU";
  return fmt::format("{} ({}{})", device.name, device.id.substr(0, kUuidShown),
                     worker > 1 ? fmt::format(", worker {}", worker) : "");
}

DeviceRunner::DeviceRunner(SharedState& shared, Post post, Orders orders)
    : shared_(shared),
      post_(std::move(post)),
      orders_(std::move(orders)),
      view_({.post = post_,
             .proven = shared.store.fact(proof_fact(post_.device)) == proof_of(post_.device)}),
      pipeline_(shared, post_.device),
      next_bench_(shared.surroundings.timings.first_bench),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeviceRunner::set_orders(const Orders& orders) {
  constexpr Duration kTimeToObey{2.5};
  const std::string old_reason = orders_.set(orders).rest_reason;
  if (old_reason != orders.rest_reason) shared_.wakeup.note_change();
  if (old_reason.empty()) rest_ordered_at_ = instant_now();
  if (orders.rest_reason.empty() || instant_now() - rest_ordered_at_ < kTimeToObey) return;
  if (const auto searcher = searcher_to_interrupt_.get().lock()) {
    interrupted_ = true;
    searcher->interrupt();
  }
}

void DeviceRunner::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      take_turn(stop);
    } catch (const std::exception& error) {
      recover(error.what(), stop);
    }
  }
  stand_down();
  stopped_ = true;
}

void DeviceRunner::take_turn(const std::stop_token& stop) {
  const uint64_t changes_seen = shared_.wakeup.changes();
  const Duration idle_release = shared_.surroundings.timings.idle_release;
  if (const std::string reason = orders_.get().rest_reason; !reason.empty()) {
    collect_audit(true);
    stand_down();
    show(RunnerState::kResting, reason);
  } else if (!view().proven) {
    prove();
    return;
  } else if (auto ready = pipeline_.take()) {
    work_on(std::move(ready), stop);
    return;
  } else {
    collect_audit(true);
    if (instant_now() - last_worked_ >= idle_release) searcher_.reset();
    show(RunnerState::kIdle);
  }
  shared_.wakeup.wait(changes_seen, from_now(idle_release), stop);
}

void DeviceRunner::open() {
  if (searcher_) return;
  show(RunnerState::kStarting);
  sleeps_at_opening_ = shared_.sleeps.look();
  interrupted_ = false;
  searcher_ = post_.device.is_gpu() ? shared_.surroundings.open_searcher(post_.device)
                                    : open_politely(shared_.surroundings, post_);
  searcher_to_interrupt_.set(searcher_);
  last_worked_ = instant_now();
}

void DeviceRunner::prove() {
  open();
  shared_.surroundings.check_device(post_.device, *searcher_);
  spdlog::info("{} passed the known-answer unit", post_.label());
  shared_.store.put_fact(proof_fact(post_.device), proof_of(post_.device));
  view_.change([](RunnerView& view) {
    view.proven = true;
    view.out = false;
  });
  shared_.wakeup.note_change();
}

void DeviceRunner::work_on(std::unique_ptr<ReadyUnit> ready, const std::stop_token& stop) {
  const Claim claim = ready->claim;
  try {
    open();
    std::optional<std::string> result = search(*ready, stop);
    last_worked_ = instant_now();
    collect_audit(true);
    if (result) {
      pipeline_.begin_audit(std::move(ready), *std::move(result));
      return;
    }
  } catch (...) {
    shared_.queue.release(claim);
    throw;
  }
  shared_.queue.release(claim);
}

std::optional<std::string> DeviceRunner::search(ReadyUnit& ready, const std::stop_token& stop) {
  pipeline_.look_ahead();
  const double fraction = ready.progress.fraction_done();
  if (fraction > 0)
    spdlog::debug("unit {} resumes at {:.0f}%", ready.unit->settings().name(), 100 * fraction);
  view_.change([&](RunnerView& view) {
    view.unit = ready.unit->settings().name();
    view.fraction_done = fraction;
  });
  show(RunnerState::kWorking);
  const Duration interval(shared_.preferences.get().checkpoint_seconds);
  Shift shift{ready, instant_now(), from_now(interval), fraction, instant_now()};
  const auto watch = [&](const SearchProgress& now) { return on_progress(shift, now, stop); };
  try {
    return searcher_->search(*ready.unit, {.resume_from = ready.progress.checkpoint(),
                                           .checkpoint_interval = std::min(interval, Duration(1)),
                                           .on_progress = watch});
  } catch (const InputError& unfit_checkpoint) {
    shared_.queue.save_progress(ready.claim, {});
    shared_.queue.device_failed(ready.claim, unfit_checkpoint.what());
    return std::nullopt;
  } catch (const FailedAudit&) {
    throw;  // That was the unit before this one.
  } catch (const std::exception& error) {
    if (!failure_is_excused()) shared_.queue.device_failed(ready.claim, error.what());
    throw;
  }
}

bool DeviceRunner::on_progress(Shift& shift, const SearchProgress& progress,
                               const std::stop_token& stop) {
  const bool finished = progress.fraction_done >= 1;
  // A unit that overflows ends early, and must not make the device look fast.
  account(shift, finished ? progress.checkpoint_fraction : progress.fraction_done);
  const Claim claim = shift.ready.claim;
  if (!shared_.queue.show_progress(claim, progress.fraction_done)) return false;
  collect_audit(false);
  pipeline_.look_ahead();
  share_time(progress.step_time, stop);
  shift.last_progress = instant_now();

  const bool leaving = must_leave(stop);
  if (!finished && (leaving || instant_now() >= shift.next_checkpoint)) {
    v1::TaskProgress saved = shift.ready.progress;
    saved.set_checkpoint(progress.checkpoint);
    saved.set_fraction_done(progress.checkpoint_fraction);
    shared_.queue.save_progress(claim, std::move(saved));
    shift.next_checkpoint = from_now(Duration(shared_.preferences.get().checkpoint_seconds));
  }
  return !leaving;
}

void DeviceRunner::account(Shift& shift, double fraction_done) {
  constexpr double kMemorySeconds = 600;
  v1::TaskProgress& progress = shift.ready.progress;
  const double seconds = Duration(instant_now() - shift.last_progress).count();
  const double fade = std::exp(-seconds / kMemorySeconds);
  const double share = shared_.preferences.get().time_share_percent / 100;
  recent_units_ = recent_units_ * fade + fraction_done - progress.fraction_done();
  recent_seconds_ = recent_seconds_ * fade + seconds / share;
  worked_since_rest_ += Duration(seconds);
  progress.set_fraction_done(fraction_done);
  progress.set_compute_s(progress.compute_s() + seconds);
  progress.set_energy_joules(progress.energy_joules() + seconds * orders_.get().power_w);
  view_.change([&](RunnerView& view) {
    view.fraction_done = fraction_done;
    view.fraction_per_s =
        (fraction_done - shift.start_fraction) / Duration(instant_now() - shift.start).count();
    view.units_per_s = recent_units_ / recent_seconds_;
  });
}

// The ranges in flight run on into a rest, so a turn of work must be many ranges long.
void DeviceRunner::share_time(Duration step_time, const std::stop_token& stop) {
  constexpr int kRangesInTurn = 30;
  if (worked_since_rest_ < kRangesInTurn * step_time) return;
  const Duration worked = std::exchange(worked_since_rest_, {});
  const Instant start = instant_now();
  while (true) {
    const uint64_t changes_seen = shared_.wakeup.changes();
    const double percent = shared_.preferences.get().time_share_percent;
    const Duration left = rest_for_time_share(worked, percent) - (instant_now() - start);
    if (left <= Duration::zero() || must_leave(stop)) break;
    show(RunnerState::kWorking, "keeps to its share of time");
    shared_.wakeup.wait(changes_seen, from_now(left), stop);
  }
  show(RunnerState::kWorking);
}

void DeviceRunner::collect_audit(bool wait) {
  if (!pipeline_.collect_audit(wait)) return;
  strikes_ = 0;
  next_bench_ = shared_.surroundings.timings.first_bench;
  view_.change([](RunnerView& view) { ++view.units_done; });
}

// Frees the card, and the units that this worker holds.
void DeviceRunner::stand_down() {
  searcher_.reset();
  pipeline_.drop_next();
  try {
    collect_audit(true);
  } catch (const std::exception& error) {
    spdlog::warn("{}: {}", post_.label(), error.what());
  }
}

void DeviceRunner::recover(const std::string& failure, const std::stop_token& stop) {
  const Timings& timings = shared_.surroundings.timings;
  const uint32_t owners_actions = shared_.owners_actions;
  const bool excused = failure_is_excused();
  stand_down();
  shared_.store.put_fact(proof_fact(post_.device), "");
  view_.change([&](RunnerView& view) {
    view.proven = false;
    view.failures += excused ? 0 : 1;
  });
  if (!excused) shared_.troubles.remember(post_.label() + " failed: " + failure);
  if (excused) {
    spdlog::info("{} restarts with no penalty: {}", post_.label(),
                 interrupted_ ? "its worker was too slow to rest" : "the machine slept");
  } else if (++strikes_ < kStrikes) {
    spdlog::warn("{} failed, and restarts: {}", post_.label(), failure);
  } else {
    const Instant until = from_now(next_bench_);
    spdlog::log(strikes_ == kStrikes ? spdlog::level::err : spdlog::level::debug,
                "{} failed {} times in a row, and is benched. It gets another try in {}: {}",
                post_.label(), strikes_, duration_text(next_bench_), failure);
    next_bench_ = std::min(2 * next_bench_, timings.longest_bench);
    view_.change([&](RunnerView& view) {
      view.benched_until = until;
      view.out = true;
    });
    show(RunnerState::kBenched, failure);
    wait_to_retry(until, owners_actions, stop);
    return;
  }
  show(RunnerState::kStarting, failure);
  wait_to_retry(from_now(timings.restart), owners_actions, stop);
}

bool DeviceRunner::failure_is_excused() const {
  return interrupted_ || shared_.sleeps.look() != sleeps_at_opening_;
}

bool DeviceRunner::must_leave(const std::stop_token& stop) const {
  return stop.stop_requested() || !orders_.get().rest_reason.empty();
}

void DeviceRunner::show(RunnerState state, const std::string& reason) {
  const bool changed = view_.change([&](RunnerView& view) {
    if (view.state == state && view.reason == reason) return false;
    view.state = state;
    view.reason = reason;
    return true;
  });
  if (changed) shared_.wakeup.note_change();
}

void DeviceRunner::wait_to_retry(Instant until, uint32_t owners_actions_seen,
                                 const std::stop_token& stop) {
  while (instant_now() < until && !stop.stop_requested()) {
    const uint64_t changes_seen = shared_.wakeup.changes();
    if (shared_.owners_actions != owners_actions_seen) return;
    shared_.wakeup.wait(changes_seen, until, stop);
  }
}

}  // namespace chirpgrid
