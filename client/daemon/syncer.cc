#include "client/daemon/syncer.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "client/daemon/transfers.h"
#include "common/text.h"
#include "common/version.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

// A busy rig syncs for every few units, and each report costs the server a write.
constexpr Duration kHealthInterval{30};

// Whatever the server says, we neither hammer it nor stay away for long.
Instant after_server_wait(double seconds) {
  return from_now(Duration(std::fmin(std::fmax(seconds, 0.05), 600)));
}

void add_versions(const Analysis& analysis, google::protobuf::RepeatedPtrField<std::string>& list) {
  for (uint32_t version = 1; version <= analysis.latest_version(); ++version) {
    list.Add(versioned_name(analysis, version));
  }
}

v1::SyncRequest sync_request(const std::vector<RunnerView>& workers, FetchPlan plan,
                             const Preferences& preferences) {
  v1::SyncRequest request;
  request.set_client_version(version());
  request.set_short_of_traffic(plan.short_of_traffic);
  request.mutable_projects()->Assign(preferences.projects.begin(), preferences.projects.end());
  std::vector<const Analysis*> not_on_all;
  for (const Analysis* analysis : all_analyses()) {
    const auto has_it = [&](const RunnerView& worker) {
      return worker.slot.device.has_analysis(analysis->name());
    };
    if (std::ranges::all_of(workers, has_it)) {
      add_versions(*analysis, *request.mutable_analyses());
    } else {
      not_on_all.push_back(analysis);
    }
  }
  for (const RunnerView& worker : workers) {
    if (worker.slot.number > 1) continue;
    const Device& device = worker.slot.device;
    v1::DeviceRequest& asking = *request.add_devices();
    *asking.mutable_device() = describe_to_server(device);
    asking.set_wanted_units(plan.wanted[device.id]);
    for (const Analysis* analysis : not_on_all) {
      if (device.has_analysis(analysis->name()))
        add_versions(*analysis, *asking.mutable_analyses());
    }
  }
  return request;
}

bool means_no_work(const v1::Wait& wait) {
  return wait.reason() == v1::Wait::NO_WORK || wait.reason() == v1::Wait::PROJECT_PAUSED ||
         wait.reason() == v1::Wait::UNSUPPORTED;
}

// A device asks for nothing until it has passed its test, and it may have the missing analysis.
bool may_suit_another(const v1::Wait& wait, const std::vector<RunnerView>& workers) {
  return wait.reason() == v1::Wait::UNSUPPORTED &&
         std::ranges::any_of(workers, [](const RunnerView& worker) {
           if (worker.state == RunnerView::State::kResting) return worker.rests_until_start_up;
           return !worker.proven && !worker.failing;
         });
}

Ending ending_for(const v1::Wait& wait) {
  if (wait.reason() == v1::Wait::NO_WORK)
    return {false, "the server has no more work, and all results are checked"};
  return {wait.reason() == v1::Wait::UNSUPPORTED,
          "idle, because the server says: " + wait.message()};
}

// A driver's error may be of any length, and the whole report must fit a request.
constexpr size_t kMaxReportedBytes = 256;

// What the daemon tells the server of its health, for `gpuclient account` to show its owner.
v1::HostHealth health_report(const v1::ClientStatus& status) {
  v1::HostHealth health;
  for (const v1::DeviceStatus& worker : status.devices()) {
    v1::HostHealth::Device& device = *health.add_devices();
    device.set_uuid(worker.uuid());
    device.set_model(worker.name());
    device.set_state(worker.paused() ? "paused" : worker.state());
    device.set_reason(cleaned(worker.wait_reason(), kMaxReportedBytes));
    if (worker.has_units_per_hour()) device.set_units_per_hour(worker.units_per_hour());
    if (worker.has_temperature_c()) device.set_temperature_c(worker.temperature_c());
  }
  health.set_last_trouble(cleaned(status.last_trouble(), kMaxReportedBytes));
  health.set_last_trouble_age_s(status.last_trouble_age_s());
  return health;
}

// Text that changes when there is news which should not wait for the next regular report. It is
// far cheaper to make than a report.
std::string health_summary(std::span<const RunnerView> workers, const std::string& last_trouble) {
  std::string summary = last_trouble;
  for (const RunnerView& worker : workers) {
    const bool rests = worker.state == RunnerView::State::kResting;
    const bool quarantined = worker.state == RunnerView::State::kQuarantined;
    summary += fmt::format("\n{} {} {} {} {}", worker.slot.device.id, worker.proven, quarantined,
                           worker.units_done > 0, rests ? worker.reason : "");
  }
  return summary;
}

}  // namespace

bool Syncer::sync_if_due(const std::stop_token& stop) {
  next_due_ = from_now(Duration(1));
  if (!supervisor_.choice()) return false;
  if (membership_.is_cloned()) {
    shared_.queue.remove_all_but_unsent_results();
    if (shared_.queue.summary().total > 0) return false;
  }
  const Preferences preferences = shared_.preferences.get();
  const std::vector<RunnerView> workers = supervisor_.views();
  const FetchPlan fetch = plan(workers, preferences);
  QueueSummary queue = shared_.queue.summary();
  if (shared_.mode == Mode::kFinishing && queue.total == 0) {
    shared_.end({false, "finished"});
    return false;
  }
  if (shared_.mode == Mode::kLeaving && queue.by_stage[v1::Task::NEEDS_VERDICT] == queue.total) {
    shared_.end({false, "stopping, with all units handed back"});
    return false;
  }
  const std::string health = health_summary(workers, shared_.troubles.last().text);
  next_due_ = due_time(fetch, preferences, health != health_told_);
  if (instant_now() < next_due_) return false;

  const uint32_t reports = shared_.reports;
  v1::SyncRequest request = sync_request(workers, fetch, preferences);
  shared_.queue.describe(request);
  if (health != health_told_ || instant_now() >= next_health_report_) {
    *request.mutable_health() = health_report(status_());
  }
  next_sync_ = {};  // It stays due until it is answered.
  const v1::SyncResponse response = exchange(request, stop);
  membership_.note_answer(response);
  if (response.cloned()) return true;
  if (request.has_health()) {
    health_told_ = health;
    next_health_report_ = from_now(kHealthInterval);
  }
  reports_told_ = reports;
  projects_told_ = preferences.projects;
  apply(request, response);
  note_waits(request, response);
  if (shared_.settings.exit_when_idle && shared_.queue.summary().total == 0) {
    if (server_is_dry_ && !may_suit_another(response.waits(0), workers)) {
      shared_.end(ending_for(response.waits(0)));
    }
    if (!fetch.limit.empty()) shared_.end({false, "idle, because " + fetch.limit});
  }
  return true;
}

void Syncer::report_stop(const v1::ClientStatus& last_status) {
  if (!membership_.was_answered() || membership_.is_cloned()) return;
  v1::SyncRequest request;
  shared_.queue.describe(request);
  *request.mutable_health() = health_report(last_status);
  for (v1::HostHealth::Device& device : *request.mutable_health()->mutable_devices()) {
    device.set_state("stopped");
    device.clear_reason();
  }
  std::stop_source patience;
  // The future keeps a failure, which nobody reads: the rig then shows as silent in time.
  const auto call = std::async(std::launch::async, [&] {
    metered_call(shared_, membership_.sign(request, patience.get_token()), request);
  });
  call.wait_for(std::chrono::seconds(1));
  patience.request_stop();
}

FetchPlan Syncer::plan(const std::vector<RunnerView>& workers, const Preferences& preferences) {
  const Mode mode = shared_.mode;
  const auto is_paused = [&](const RunnerView& worker) {
    return shared_.pauses.left_of(worker.slot.device.id).has_value();
  };
  const bool cannot_finish =
      mode == Mode::kFinishing && !workers.empty() && std::ranges::all_of(workers, is_paused);
  if (mode == Mode::kLeaving || cannot_finish) shared_.queue.hand_back_all();
  if (mode == Mode::kFinishing || mode == Mode::kLeaving) {
    shared_.queue.hand_back_unstarted([](const v1::Lease&) { return true; });
    return {.wanted = {}, .urgent = true, .surplus = 0, .limit = ""};
  }
  const FetchBudget budget{unit_bytes_, shared_.traffic.today(instant_now()),
                           shared_.surroundings.server->is_local(), shared_.samples.kept_bytes(),
                           shared_.fetched_share};
  FetchPlan fetch = plan_fetch(workers, shared_.queue.summary(), preferences, budget);
  const auto is_surplus = [&](const v1::Lease& lease) {
    const auto serves = [&](const RunnerView& worker) {
      return !worker.failing && worker.slot.device.id == lease.device_uuid();
    };
    if (fetch.surplus == 0 || std::ranges::any_of(workers, serves)) return false;
    --fetch.surplus;
    return true;
  };
  if (fetch.surplus > 0) shared_.queue.hand_back_unstarted(is_surplus);
  view_.change([&](SyncView& view) { view.limit = fetch.limit; });
  if (!fetch.limit.empty() && instant_now() >= limit_quiet_until_) {
    spdlog::info("fetching waits: {}", fetch.limit);
    limit_quiet_until_ = from_now(std::chrono::hours(6));
  }
  return fetch;
}

Instant Syncer::due_time(const FetchPlan& plan, const Preferences& preferences, bool has_news) {
  if (!membership_.was_answered() || membership_.is_cloned()) return {};
  if (preferences.projects != projects_told_) return {};
  // With work in hand, one Sync serves for several units.
  const Instant soon = last_sync_ + std::chrono::milliseconds(plan.urgent ? 5 : 2000);
  const bool has_returns = shared_.queue.summary().by_stage.contains(v1::Task::NEEDS_RETURN);
  if (has_returns || shared_.reports != reports_told_) return std::min(soon, next_sync_);
  Instant due = has_news ? std::min(next_sync_, last_sync_ + std::chrono::seconds(1)) : next_sync_;
  for (const auto& [device, wanted] : plan.wanted) {
    due = std::min(due, std::max(soon, ask_again_at_[device]));
  }
  return due;
}

v1::SyncResponse Syncer::exchange(v1::SyncRequest& request, const std::stop_token& stop) {
  try {
    const CallContext context = membership_.sign(request, stop);
    return metered_call(shared_, context, request);
  } catch (const ServerError& error) {
    if (error.kind() == ServerError::Kind::kTryAgain) throw;
    // A mistake at the start must be seen. Later, the daemon waits for somebody to mend it.
    if (membership_.was_answered() && !shared_.settings.exit_when_idle) throw;
    std::string reason = error.what();
    if (error.kind() == ServerError::Kind::kUnknownSecret &&
        !shared_.store.identity().host_token().empty()) {
      reason += fmt::format(". This data folder joined {}. To join afresh, use another --data-dir",
                            JoinAddress(shared_.store.identity().server()).target());
    }
    shared_.end({true, reason});
    throw;
  }
}

void Syncer::apply(const v1::SyncRequest& request, const v1::SyncResponse& response) {
  for (const auto& returned : request.returned()) shared_.queue.remove(returned.lease_id());
  for (const uint64_t lease_id : response.cancelled_leases()) shared_.queue.cancel(lease_id);
  for (const v1::Verdict& verdict : response.verdicts()) settle(shared_, verdict);
  uint64_t largest_bytes = 0;
  for (const v1::Lease& lease : response.leases()) {
    shared_.queue.add(lease);
    largest_bytes = std::max(largest_bytes, lease.samples_size_bytes() + lease.ByteSizeLong());
  }
  if (largest_bytes > 0) unit_bytes_ = largest_bytes;
  last_sync_ = instant_now();
  next_sync_ = after_server_wait(response.next_sync_s());
  view_.change([&](SyncView& view) {
    view.account = response.account();
    view.host_credit = response.host_credit();
  });
}

void Syncer::note_waits(const v1::SyncRequest& request, const v1::SyncResponse& response) {
  std::map<std::string, std::string> why_no_work = view().why_no_work;
  int asking = 0;
  int dry = 0;
  for (const v1::DeviceRequest& device : request.devices()) {
    if (device.wanted_units() == 0) continue;
    ++asking;
    const std::string& uuid = device.device().uuid();
    const auto wait = std::ranges::find(response.waits(), uuid, &v1::Wait::device_uuid);
    const bool waits = wait != response.waits().end();
    ask_again_at_[uuid] = waits ? after_server_wait(wait->retry_after_s()) : Instant{};
    why_no_work[uuid] = waits ? wait->message() : "";
    dry += waits && means_no_work(*wait) ? 1 : 0;
  }
  server_is_dry_ = asking > 0 && dry == asking;
  view_.change([&](SyncView& view) { view.why_no_work = why_no_work; });
  const bool idle = server_is_dry_ && shared_.queue.summary().total == 0;
  if (idle && !idle_logged_ && !shared_.settings.exit_when_idle) {
    spdlog::info("waiting for work: {}", response.waits(0).message());
  }
  idle_logged_ = idle || (idle_logged_ && response.leases().empty());
}

}  // namespace chirpgrid
