#include "client/daemon/daemon.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <random>

#include "client/daemon/rules.h"
#include "client/daemon/transfers.h"
#include "common/durations.h"
#include "common/text.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

const char* mode_name(Mode mode) {
  constexpr std::array kNames{"running", "finishing", "leaving"};
  return kNames.at(static_cast<size_t>(mode));
}

const char* state_name(RunnerView::State state) {
  constexpr std::array kNames{"starting", "working", "idle", "resting", "benched"};
  return kNames.at(static_cast<size_t>(state));
}

v1::DeviceStatus device_status(const RunnerView& view, const GpuSensors& sensors,
                               const std::string& why_idle) {
  v1::DeviceStatus status;
  status.set_uuid(view.slot.device.id);
  status.set_worker(view.slot.number);
  status.set_name(printable(view.slot.device.name));
  status.set_vendor(printable(view.slot.device.vendor));
  status.set_back_end(view.slot.device.back_end());
  status.set_state(state_name(view.state));
  std::string reason = view.state == RunnerView::State::kIdle ? why_idle : view.reason;
  if (view.state == RunnerView::State::kQuarantined) {
    reason += "; next try in " + duration_text(view.quarantine_end - instant_now());
  }
  status.set_wait_reason(printable(reason));
  if (view.state == RunnerView::State::kWorking) {
    status.set_unit(view.unit);
    status.set_progress(view.fraction_done);
    if (view.fraction_per_s > 0) {
      status.set_seconds_left((1 - view.fraction_done) / view.fraction_per_s);
    }
  }
  if (view.units_per_s > 0) status.set_units_per_hour(view.units_per_s * 3600);
  if (sensors.temperature_c) status.set_temperature_c(*sensors.temperature_c);
  if (sensors.power_w) status.set_power_w(*sensors.power_w);
  status.set_units_done(view.units_done);
  status.set_failures(view.failures);
  return status;
}

std::set<std::string> ids_named(const std::string& devices,
                                const std::vector<RunnerView>& workers) {
  std::set<std::string> ids;
  for (const std::string& word : parse_device_list(devices)) {
    const bool is_uuid = !is_device_keyword(word);
    std::set<std::string> named;
    for (const RunnerView& worker : workers) {
      const Device& device = worker.slot.device;
      const bool fits = device.is_gpu() && (is_uuid ? names_gpu(word, device.id) : word == "gpu");
      if (fits || word == "auto" || word == device.back_end()) named.insert(device.id);
    }
    if (named.empty()) {
      throw std::invalid_argument(fmt::format(
          "the daemon uses no device {}. `gpuclient status` lists those that it does", word));
    }
    if (is_uuid && named.size() > 1) {
      throw std::invalid_argument(word + " fits several GPUs: give more of the UUID");
    }
    ids.merge(named);
  }
  return ids;
}

std::string pause_length_text(Duration left) {
  return left == Pauses::kUntilResumed ? "until `gpuclient resume`" : "for " + duration_text(left);
}

// Runs one part's steps, and after a failure shows it among the troubles and backs off.
class Retrier {
 public:
  // Parts that share `recoveries` all try again as soon as one of them gets through.
  Retrier(SharedState& shared, std::string part, std::atomic<uint64_t>& recoveries)
      : shared_(shared), part_(std::move(part)), recoveries_(recoveries) {}

  // `attempt` says whether it had anything to do. Returns when to call again.
  Instant step(const std::function<bool()>& attempt, const std::stop_token& stop) {
    if (failures_ > 0 && instant_now() < retry_at_ && recoveries_ == recoveries_seen_)
      return retry_at_;
    recoveries_seen_ = recoveries_;
    try {
      const bool did_something = attempt();
      failures_ = 0;
      if (shared_.troubles.clear(part_) && did_something) {
        ++recoveries_;
        shared_.wakeup.note_change();
      }
      return did_something ? instant_now() : from_now(Duration(1));
    } catch (const std::exception& error) {
      retry_at_ = from_now(retry_wait(++failures_, shared_.surroundings.timings, random_));
      const bool ending = stop.stop_requested() || shared_.ending.get();
      if (!ending) shared_.troubles.note(part_, error.what(), retry_at_);
      return retry_at_;
    }
  }

  [[nodiscard]] bool is_failing() const { return failures_ > 0; }

 private:
  SharedState& shared_;
  std::string part_;
  std::atomic<uint64_t>& recoveries_;
  uint64_t recoveries_seen_ = 0;
  int failures_ = 0;
  Instant retry_at_;
  std::mt19937 random_{std::random_device()()};
};

}  // namespace

Daemon::Daemon(Settings settings, Surroundings surroundings)
    : shared_(std::move(settings), std::move(surroundings)) {
  if (const auto left = shared_.pauses.left_of_rig()) {
    spdlog::warn("still paused, {}", pause_length_text(*left));
  }
  // libcurl sets itself up here, before there are other threads.
  using enum Mirrors::Reach;
  const std::string& reach = shared_.settings.mirrors;
  const auto downloader = std::make_shared<Downloader>(
      shared_, reach == "none"
                   ? nullptr
                   : std::make_unique<Mirrors>(reach == "any" ? kAnyAddress : kPublicAddresses));
  start_thread([this](const std::stop_token& stop) { return rig_.step(stop); });
  start_thread([this](const std::stop_token&) { return supervisor_.step(); });

  const auto retrier = [this](const char* part) {
    return std::make_shared<Retrier>(shared_, part, recoveries_);
  };
  start_thread([this, syncs = retrier("server")](const std::stop_token& stop) {
    const Instant retry = syncs->step([&] { return syncer_.sync_if_due(stop); }, stop);
    return syncs->is_failing() ? retry : std::min(retry, syncer_.next_due());
  });
  start_thread([downloads = retrier("download"), downloader](const std::stop_token& stop) {
    return downloads->step([&] { return downloader->download_next(stop); }, stop);
  });
  start_thread([this, uploads = retrier("upload")](const std::stop_token& stop) {
    return uploads->step([&] { return upload_result(shared_, stop); }, stop);
  });
  start_thread([this, next = Instant{}](const std::stop_token&) mutable {
    if (instant_now() < next) return next;
    save();
    trim_kept_samples(shared_);
    next = from_now(Duration(std::clamp(shared_.preferences.get().checkpoint_seconds, 0.01, 1.0)));
    return next;
  });
}

void Daemon::start_thread(std::function<Instant(const std::stop_token&)> step) {
  threads_.emplace_back([this, step = std::move(step)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const uint64_t changes_seen = shared_.wakeup.changes();
      shared_.wakeup.wait(changes_seen, step(stop), stop);
    }
  });
}

void Daemon::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  supervisor_.stop_all();
  save();
}

void Daemon::stop_and_tell_server() {
  const v1::ClientStatus last_status = status();
  stop();
  syncer_.report_stop(last_status);
  save();
}

void Daemon::save() {
  try {
    shared_.store.flush();
    shared_.troubles.clear("saving");
  } catch (const sqlite::Error& error) {
    shared_.troubles.note(
        "saving", fmt::format("{}. Work is kept in memory until {} can be written", error.what(),
                              shared_.settings.data_dir.string()));
  }
}

void Daemon::set_mode(Mode mode) {
  if (shared_.mode.exchange(mode) != mode) spdlog::info("now {}", mode_name(mode));
  if (mode == Mode::kFinishing) shared_.pauses.resume_rig();
  try_everything_again();
}

void Daemon::pause(const std::string& devices, Duration length) {
  if (devices.empty()) {
    shared_.pauses.pause_rig(length);
    shared_.mode = Mode::kRunning;
  } else {
    shared_.pauses.pause_devices(ids_named(devices, supervisor_.views()), length);
  }
  spdlog::info("{} is paused {}", devices.empty() ? "the rig" : devices, pause_length_text(length));
  shared_.wakeup.note_change();
  save();
}

void Daemon::resume(const std::string& devices) {
  if (devices.empty()) {
    shared_.pauses.resume_all();
    shared_.mode = Mode::kRunning;
  } else {
    const std::vector<RunnerView> workers = supervisor_.views();
    const std::set<std::string> ids = ids_named(devices, workers);
    shared_.pauses.resume_devices(ids, ids_named("auto", workers));
  }
  spdlog::info("{} is resumed", devices.empty() ? "the rig" : devices);
  try_everything_again();
  save();
}

void Daemon::set_preferences(Preferences preferences) {
  shared_.preferences.set(std::move(preferences));
  try_everything_again();
}

void Daemon::try_everything_again() {
  ++recoveries_;
  ++shared_.owners_actions;
  shared_.wakeup.note_change();
}

v1::ClientStatus Daemon::status() {
  SyncView sync = syncer_.view();
  RigView rig = rig_.view();
  QueueSummary queue = shared_.queue.summary();
  const auto choice = supervisor_.choice();
  v1::ClientStatus status;
  status.set_state(shared_.pauses.left_of_rig() ? "paused" : mode_name(shared_.mode));
  status.set_version(version());
  status.set_server(JoinAddress(shared_.settings.server).target());
  status.set_account(sync.account.name());
  status.set_team(sync.account.team_name());
  status.set_credit(sync.account.credit());
  status.set_recent_credit(sync.account.recent_credit());
  status.set_host_credit(sync.host_credit);
  status.set_device_choice(printable(choice ? choice->reason : "looking for GPUs"));
  for (const std::string& trouble : shared_.troubles.describe())
    status.add_waits(printable(trouble));
  if (!sync.limit.empty()) status.add_waits(sync.limit);
  for (const RunnerView& view : supervisor_.views()) {
    const std::string& id = view.slot.device.id;
    std::string why_idle = status.waits().empty() ? sync.why_no_work[id] : status.waits(0);
    if (why_idle.empty())
      why_idle = shared_.mode == Mode::kFinishing ? "finished" : "fetching work";
    v1::DeviceStatus& device = *status.add_devices();
    device = device_status(view, rig.sensors[id], why_idle);
    if (const auto left = shared_.pauses.left_of(id)) {
      device.set_paused(true);
      if (*left != Pauses::kUntilResumed) device.set_pause_left_s(left->count());
    }
  }
  status.set_queued_units(queue.by_stage[v1::Task::NEEDS_SAMPLES] +
                          queue.by_stage[v1::Task::NEEDS_SEARCH]);
  status.set_unsent_results(queue.by_stage[v1::Task::NEEDS_REPORT]);
  status.set_unchecked_results(queue.by_stage[v1::Task::NEEDS_VERDICT]);
  status.set_accepted_results(shared_.accepted);
  status.set_rejected_results(shared_.rejected);
  status.set_disk_bytes(static_cast<double>(queue.disk_bytes + shared_.samples.kept_bytes()));
  status.set_traffic_today_bytes(static_cast<double>(shared_.traffic.today(instant_now()).bytes));
  const Troubles::Last trouble = shared_.troubles.last();
  status.set_last_trouble(trouble.text);
  status.set_last_trouble_age_s(trouble.age.count());
  return status;
}

}  // namespace chirpgrid
