#include "client/state/work_queue.h"

#include <spdlog/spdlog.h>

#include <vector>

#include "common/text.h"
#include "gpu/probe/device_choice.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

constexpr int kMaxListedInSync = 1024;

bool is_unsearched(const v1::Task& task) {
  return task.stage() == v1::Task::NEEDS_SAMPLES || task.stage() == v1::Task::NEEDS_SEARCH;
}

// A unit of an analysis that this program lacks fails when it is loaded, and goes back for that.
bool lacks_analysis(const Device& device, const v1::Unit& unit) {
  return std::ranges::any_of(all_analyses(), [&](const Analysis* analysis) {
    return analysis->version_of(unit) && !device.has_analysis(analysis->name());
  });
}

}  // namespace

WorkQueue::WorkQueue(StateStore& store, const SampleFolder& samples, Wakeup& wakeup)
    : store_(store), samples_(samples), wakeup_(wakeup) {
  std::set<uint64_t> with_samples;
  for (v1::Task& task : store.load_tasks()) {
    if (is_unsearched(task)) with_samples.insert(task.lease().id());
    Entry& entry = entries_[task.lease().id()];
    entry.fraction_done = task.progress().fraction_done();
    entry.task = std::move(task);
  }
  samples.erase_all_but(with_samples);
}

WorkQueue::Entry* WorkQueue::find(uint64_t lease_id, v1::Task::Stage stage) {
  const auto found = entries_.find(lease_id);
  return found != entries_.end() && found->second.task.stage() == stage ? &found->second : nullptr;
}

WorkQueue::Entry* WorkQueue::find(Claim claim) {
  Entry* entry = find(claim.lease_id, v1::Task::NEEDS_SEARCH);
  return entry != nullptr && entry->claim_serial == claim.serial ? entry : nullptr;
}

void WorkQueue::move_to(Entry& entry, v1::Task::Stage stage) {
  entry.task.set_stage(stage);
  entry.claim_serial = 0;
  entry.running = false;
  if (!is_unsearched(entry.task)) entry.task.mutable_progress()->clear_checkpoint();
  // Not for NEEDS_REPORT, because a crash may yet lose the result.
  if (stage == v1::Task::NEEDS_VERDICT) samples_.erase(entry.task.lease().id());
  entry.fraction_done = entry.task.progress().fraction_done();
  store_.put_task(entry.task);
  wakeup_.note_change();
}

void WorkQueue::erase(uint64_t lease_id) {
  entries_.erase(lease_id);
  samples_.erase(lease_id);
  store_.erase_task(lease_id);
  wakeup_.note_change();
}

QueueSummary WorkQueue::summary() {
  const std::scoped_lock lock(mutex_);
  QueueSummary summary;
  for (const auto& [id, entry] : entries_) {
    const v1::Task& task = entry.task;
    ++summary.total;
    ++summary.by_stage[task.stage()];
    if (task.stage() == v1::Task::NEEDS_REPORT) {
      summary.disk_bytes += task.report().result().size() + task.lease().samples_size_bytes();
    }
    if (!is_unsearched(task)) continue;
    ++summary.unsearched_by_device[task.lease().device_uuid()];
    summary.disk_bytes +=
        task.lease().samples_size_bytes() + task.lease().unit().imported_header().size();
    if (task.stage() == v1::Task::NEEDS_SAMPLES) {
      summary.bytes_to_download += task.lease().samples_size_bytes();
    }
  }
  return summary;
}

std::optional<v1::Task> WorkQueue::oldest(v1::Task::Stage stage) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (entry.task.stage() == stage) return entry.task;
  }
  return std::nullopt;
}

std::optional<v1::Lease> WorkQueue::next_download() {
  const std::scoped_lock lock(mutex_);
  const v1::Lease* first = nullptr;
  for (const auto& [id, entry] : entries_) {
    if (entry.task.stage() != v1::Task::NEEDS_SAMPLES) continue;
    if (!entry.task.lease().recipe().empty()) return entry.task.lease();
    if (first == nullptr) first = &entry.task.lease();
  }
  return first != nullptr ? std::optional(*first) : std::nullopt;
}

void WorkQueue::describe(v1::SyncRequest& request) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    const v1::Task::Stage stage = entry.task.stage();
    if (stage == v1::Task::NEEDS_VERDICT) {
      if (request.awaited_verdicts_size() < kMaxListedInSync) request.add_awaited_verdicts(id);
    } else if (stage == v1::Task::NEEDS_RETURN && request.returned_size() < kMaxListedInSync) {
      *request.add_returned() = entry.task.returned();
    } else {
      v1::HeldLease& held = *request.add_held();
      held.set_lease_id(id);
      held.set_fraction_done(entry.fraction_done);
    }
  }
}

void WorkQueue::add(const v1::Lease& lease) {
  const std::scoped_lock lock(mutex_);
  const auto [position, is_new] = entries_.try_emplace(lease.id());
  if (!is_new) return;
  *position->second.task.mutable_lease() = lease;
  move_to(position->second, v1::Task::NEEDS_SAMPLES);
}

void WorkQueue::downloaded(uint64_t lease_id) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(lease_id, v1::Task::NEEDS_SAMPLES)) {
    move_to(*entry, v1::Task::NEEDS_SEARCH);
  } else {
    samples_.erase(lease_id);
  }
}

void WorkQueue::download_was_bad(uint64_t lease_id) {
  const std::scoped_lock lock(mutex_);
  Entry* entry = find(lease_id, v1::Task::NEEDS_SAMPLES);
  if (entry == nullptr) return;
  entry->task.set_bad_downloads(entry->task.bad_downloads() + 1);
  if (entry->task.bad_downloads() < kMaxBadDownloads) {
    move_to(*entry, v1::Task::NEEDS_SAMPLES);
  } else {
    give_up(*entry, v1::ReturnedLease::UNIT_ERROR, "its samples were damaged again and again");
  }
}

void WorkQueue::reported(uint64_t lease_id) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(lease_id, v1::Task::NEEDS_REPORT)) {
    entry->task.mutable_report()->clear_result();
    move_to(*entry, v1::Task::NEEDS_VERDICT);
  }
}

void WorkQueue::give_up(Entry& entry, v1::ReturnedLease::Cause cause, const std::string& message) {
  if (cause != v1::ReturnedLease::HANDED_BACK) {
    spdlog::warn("unit {} goes back to the server: {}", entry.task.lease().unit().name(), message);
  }
  v1::ReturnedLease& returned = *entry.task.mutable_returned();
  returned.set_lease_id(entry.task.lease().id());
  returned.set_cause(cause);
  // A full list of returns must fit a request, and a protobuf string must be UTF-8.
  constexpr size_t kMaxMessageBytes = 160;
  returned.set_message(cleaned(message, kMaxMessageBytes));
  move_to(entry, v1::Task::NEEDS_RETURN);
}

void WorkQueue::give_up(uint64_t lease_id, v1::ReturnedLease::Cause cause,
                        const std::string& message) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(lease_id);
  if (found != entries_.end() && is_unsearched(found->second.task)) {
    give_up(found->second, cause, message);
  }
}

void WorkQueue::hand_back_unstarted(const std::function<bool(const v1::Lease&)>& unwanted) {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, entry] : entries_) {
    const bool unstarted = is_unsearched(entry.task) && !entry.running && entry.fraction_done == 0;
    if (unstarted && unwanted(entry.task.lease())) {
      give_up(entry, v1::ReturnedLease::HANDED_BACK, "");
    }
  }
}

void WorkQueue::hand_back_all() {
  const std::scoped_lock lock(mutex_);
  for (auto& [id, entry] : entries_) {
    if (is_unsearched(entry.task)) give_up(entry, v1::ReturnedLease::HANDED_BACK, "");
  }
}

void WorkQueue::cancel(uint64_t lease_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(lease_id);
  if (found != entries_.end() && is_unsearched(found->second.task)) erase(lease_id);
}

std::optional<v1::Task> WorkQueue::remove(uint64_t lease_id) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(lease_id);
  if (found == entries_.end()) return std::nullopt;
  v1::Task task = std::move(found->second.task);
  erase(lease_id);
  return task;
}

void WorkQueue::remove_all_but_unsent_results() {
  const std::scoped_lock lock(mutex_);
  std::vector<uint64_t> lease_ids;
  for (const auto& [id, entry] : entries_) {
    if (entry.task.stage() != v1::Task::NEEDS_REPORT) lease_ids.push_back(id);
  }
  for (const uint64_t lease_id : lease_ids) erase(lease_id);
}

void WorkQueue::set_active_devices(std::set<std::string> device_ids) {
  const std::scoped_lock lock(mutex_);
  if (device_ids == active_devices_) return;
  active_devices_ = std::move(device_ids);
  wakeup_.note_change();
}

// The higher the better, and 0 for a task that the device may not take. The CPU never takes work
// from a GPU, and a GPU never waits for the CPU.
int WorkQueue::claim_rank(const Entry& entry, const std::string& device_id, Need need) const {
  if (entry.task.stage() != v1::Task::NEEDS_SEARCH || entry.is_shunned_by(device_id)) return 0;
  const bool begun = entry.running || entry.fraction_done > 0;
  if (need == Need::kUnfinished && !begun) return 0;
  const bool is_gpu = device_id != kCpuDeviceId;
  const bool may_take_over = is_gpu && need != Need::kNext;
  if (entry.claim_serial != 0) {
    if (!may_take_over) return 0;
    if (!entry.running) return 2;
    return entry.claimant == kCpuDeviceId ? 1 : 0;
  }
  const std::string& leased_for = entry.task.lease().device_uuid();
  const bool own = leased_for == device_id || !active_devices_.contains(leased_for) ||
                   entry.is_shunned_by(leased_for);
  if (begun && (own || is_gpu)) return 5;
  if (own) return 4;
  return may_take_over || (is_gpu && leased_for == kCpuDeviceId) ? 3 : 0;
}

std::optional<ClaimedTask> WorkQueue::claim(const Device& device, Need need) {
  const std::scoped_lock lock(mutex_);
  Entry* best = nullptr;
  int best_rank = 0;
  // A worker frees its memory on the card and takes it again whenever the analysis changes.
  std::string& last_analysis = last_analysis_[device.id];
  const auto goes_on = [&](const Entry& entry) {
    return entry.task.lease().unit().settings().type_url() == last_analysis;
  };
  for (auto& [id, entry] : entries_) {
    if (lacks_analysis(device, entry.task.lease().unit())) entry.without_analysis.insert(device.id);
    const int rank = claim_rank(entry, device.id, need);
    if (rank > best_rank ||
        (best != nullptr && rank == best_rank && !goes_on(*best) && goes_on(entry))) {
      best = &entry;
      best_rank = rank;
    }
  }
  if (best == nullptr) {
    if (need != Need::kNext) give_up_hopeless(device.id);
    return std::nullopt;
  }
  last_analysis = best->task.lease().unit().settings().type_url();
  best->claim_serial = ++last_serial_;
  best->claimant = device.id;
  best->running = need != Need::kNext;  // Or two idle workers would take it from each other.
  return ClaimedTask{{best->task.lease().id(), best->claim_serial}, best->task};
}

bool WorkQueue::start(Claim claim) {
  const std::scoped_lock lock(mutex_);
  Entry* entry = find(claim);
  if (entry != nullptr) entry->running = true;
  return entry != nullptr;
}

bool WorkQueue::show_progress(Claim claim, double fraction_done) {
  const std::scoped_lock lock(mutex_);
  Entry* entry = find(claim);
  if (entry != nullptr) entry->fraction_done = fraction_done;
  return entry != nullptr;
}

void WorkQueue::save_progress(Claim claim, v1::TaskProgress progress) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(claim)) {
    *entry->task.mutable_progress() = std::move(progress);
    store_.put_task(entry->task);
  }
}

void WorkQueue::release(Claim claim) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(claim)) move_to(*entry, v1::Task::NEEDS_SEARCH);
}

void WorkQueue::samples_lost(Claim claim) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(claim)) move_to(*entry, v1::Task::NEEDS_SAMPLES);
}

void WorkQueue::device_failed(Claim claim, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  Entry* entry = find(claim);
  if (entry == nullptr) return;
  entry->task.set_failures(entry->task.failures() + 1);
  entry->failed_on.insert(entry->claimant);
  entry->last_failure = reason;
  if (entry->task.failures() < kMaxFailures) {
    move_to(*entry, v1::Task::NEEDS_SEARCH);
  } else {
    give_up(*entry, v1::ReturnedLease::DEVICE_ERROR, reason);
  }
}

void WorkQueue::searched(Claim claim, v1::ReportRequest report, uint32_t detections) {
  const std::scoped_lock lock(mutex_);
  if (Entry* entry = find(claim)) {
    *entry->task.mutable_report() = std::move(report);
    entry->task.set_detections(detections);
    entry->task.mutable_progress()->set_fraction_done(1);
    move_to(*entry, v1::Task::NEEDS_REPORT);
    give_up_hopeless(entry->claimant);
  }
}

void WorkQueue::give_up_hopeless(const std::string& sound_device_id) {
  for (auto& [id, entry] : entries_) {
    const auto shuns = std::bind_front(&Entry::is_shunned_by, &entry);
    if (is_unsearched(entry.task) && entry.claim_serial == 0 && shuns(sound_device_id) &&
        std::ranges::all_of(active_devices_, shuns)) {
      const bool failed = !entry.failed_on.empty();
      give_up(entry, failed ? v1::ReturnedLease::DEVICE_ERROR : v1::ReturnedLease::HANDED_BACK,
              entry.last_failure);
    }
  }
}

}  // namespace chirpgrid
