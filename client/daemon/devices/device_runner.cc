#include "client/daemon/devices/device_runner.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "client/daemon/rules.h"
#include "common/durations.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

using RunnerState = RunnerView::State;

std::string proof_fact(const Device& device) { return "known answer of " + device.id; }
std::string proof_of(const Device& device) { return device.driver + " " + version(); }

}  // namespace

DeviceRunner::DeviceRunner(SharedState& shared, WorkerSlot slot, Orders orders)
    : shared_(shared),
      slot_(std::move(slot)),
      orders_(std::move(orders)),
      view_({.slot = slot_,
             .proven = shared.store.fact(proof_fact(slot_.device)) == proof_of(slot_.device)}),
      pipeline_(shared, slot_.device),
      next_quarantine_(shared.surroundings.timings.first_quarantine),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void DeviceRunner::set_orders(const Orders& orders) {
  constexpr Duration kTimeToObey{2.5};
  const std::string old_reason = orders_.set(orders).rest.reason;
  if (old_reason != orders.rest.reason) shared_.wakeup.note_change();
  if (old_reason.empty()) rest_ordered_at_ = instant_now();
  if (orders.rest.reason.empty() || instant_now() - rest_ordered_at_ < kTimeToObey) return;
  device_.interrupt();
}

void DeviceRunner::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    try {
      take_turn(stop);
    } catch (const std::exception& error) {
      recover(error.what(), stop);
    }
  }
  release_all();
  stopped_ = true;
}

void DeviceRunner::take_turn(const std::stop_token& stop) {
  const uint64_t changes_seen = shared_.wakeup.changes();
  const Duration idle_release = shared_.surroundings.timings.idle_release;
  if (const Rest rest = orders_.get().rest; !rest.reason.empty()) {
    collect_audit(true);
    release_all();
    view_.change([&](RunnerView& view) { view.rests_until_start_up = rest.until_start_up; });
    show(RunnerState::kResting, rest.reason);
  } else if (!view().proven) {
    test_device();
    return;
  } else if (auto ready = pipeline_.take()) {
    work_on(std::move(ready), stop);
    return;
  } else {
    collect_audit(true);
    if (instant_now() - last_worked_ >= idle_release) device_.close();
    show(RunnerState::kIdle);
  }
  shared_.wakeup.wait(changes_seen, from_now(idle_release), stop);
}

Searcher& DeviceRunner::open() {
  if (device_.searcher() == nullptr) {
    show(RunnerState::kStarting);
    device_.open();
    last_worked_ = instant_now();
  }
  return *device_.searcher();
}

void DeviceRunner::test_device() {
  shared_.surroundings.check_device(slot_.device, [this]() -> Searcher& { return open(); });
  spdlog::info("{} passed the known-answer unit", slot_.label());
  shared_.store.put_fact(proof_fact(slot_.device), proof_of(slot_.device));
  view_.change([](RunnerView& view) {
    view.proven = true;
    view.failing = false;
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
  tracker_.begin(ready);
  show(RunnerState::kWorking);
  const Duration interval(shared_.preferences.get().checkpoint_seconds);
  const auto watch = [&](const SearchProgress& now) { return on_progress(now, stop); };
  try {
    return device_.searcher()->search(*ready.unit,
                                      {.resume_from = ready.progress.checkpoint(),
                                       .checkpoint_interval = std::min(interval, Duration(1)),
                                       .on_progress = watch});
  } catch (const InputError& unfit_checkpoint) {
    shared_.queue.save_progress(ready.claim, {});
    shared_.queue.device_failed(ready.claim, unfit_checkpoint.what());
    return std::nullopt;
  } catch (const FailedAudit&) {
    throw;  // That was the unit before this one.
  } catch (const std::exception& error) {
    if (device_.excuse().empty()) shared_.queue.device_failed(ready.claim, error.what());
    throw;
  }
}

bool DeviceRunner::on_progress(const SearchProgress& progress, const std::stop_token& stop) {
  if (!tracker_.count_work(progress, orders_.get().power_w)) return false;
  collect_audit(false);
  pipeline_.look_ahead();
  share_time(progress.step_time, stop);
  const bool leaving = must_leave(stop);
  tracker_.go_on(progress, leaving);
  return !leaving;
}

// The steps in flight run on into a rest, so a turn of work must be many steps long.
void DeviceRunner::share_time(Duration step_time, const std::stop_token& stop) {
  constexpr int kStepsInTurn = 30;
  const Duration worked = tracker_.take_work_time(kStepsInTurn * step_time);
  if (worked == Duration::zero()) return;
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
  failures_in_a_row_ = 0;
  next_quarantine_ = shared_.surroundings.timings.first_quarantine;
  view_.change([](RunnerView& view) { ++view.units_done; });
}

// Frees the card, and the units that this worker holds.
void DeviceRunner::release_all() {
  device_.close();
  pipeline_.drop_next();
  try {
    collect_audit(true);
  } catch (const std::exception& error) {
    spdlog::warn("{}: {}", slot_.label(), error.what());
  }
}

void DeviceRunner::recover(const std::string& failure, const std::stop_token& stop) {
  const Timings& timings = shared_.surroundings.timings;
  const uint32_t owners_actions = shared_.owners_actions;
  const std::string_view excuse = device_.excuse();
  const bool excused = !excuse.empty();
  release_all();
  shared_.store.put_fact(proof_fact(slot_.device), "");
  view_.change([&](RunnerView& view) {
    view.proven = false;
    view.failures += excused ? 0 : 1;
  });
  if (!excused) shared_.troubles.remember(slot_.label() + " failed: " + failure);
  if (excused) {
    spdlog::info("{} restarts with no penalty: {}", slot_.label(), excuse);
  } else if (++failures_in_a_row_ < kFailuresToQuarantine) {
    spdlog::warn("{} failed, and restarts: {}", slot_.label(), failure);
  } else {
    const Instant until = from_now(next_quarantine_);
    spdlog::log(
        failures_in_a_row_ == kFailuresToQuarantine ? spdlog::level::err : spdlog::level::debug,
        "{} failed {} times in a row, and is benched. It gets another try in {}: {}", slot_.label(),
        failures_in_a_row_, duration_text(next_quarantine_), failure);
    next_quarantine_ = std::min(2 * next_quarantine_, timings.longest_quarantine);
    view_.change([&](RunnerView& view) {
      view.quarantine_end = until;
      view.failing = true;
    });
    show(RunnerState::kQuarantined, failure);
    wait_to_retry(until, owners_actions, stop);
    return;
  }
  show(RunnerState::kStarting, failure);
  wait_to_retry(from_now(timings.restart), owners_actions, stop);
}

bool DeviceRunner::must_leave(const std::stop_token& stop) const {
  return stop.stop_requested() || !orders_.get().rest.reason.empty();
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
