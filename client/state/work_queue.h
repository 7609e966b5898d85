// The leases that the client holds. Every change of a task's stage is made here:
//
//   NEEDS_SAMPLES -> NEEDS_SEARCH -> NEEDS_REPORT -> NEEDS_VERDICT -> gone
//         `---------------`--------> NEEDS_RETURN ------------------> gone

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "chirpgrid/v1/client.pb.h"
#include "client/state/sample_folder.h"
#include "client/state/state_store.h"
#include "client/state/threads.h"

namespace chirpgrid {

struct Device;

// A worker's hold on a task. It lapses if the task is cancelled or another worker takes it over,
// and from then on the queue ignores it.
struct Claim {
  uint64_t lease_id = 0;
  uint64_t serial = 0;
};

struct ClaimedTask {
  Claim claim;
  v1::Task task;
};

struct QueueSummary {
  std::map<std::string, uint32_t> unsearched_by_device;
  std::map<v1::Task::Stage, uint32_t> by_stage;
  uint32_t total = 0;
  uint64_t disk_bytes = 0;  // With the samples still to come.
  uint64_t bytes_to_download = 0;
};

// Any thread may call. A call about a lease that has gone, or has moved on, does nothing.
class WorkQueue {
 public:
  // A device leaves a unit alone after this many failures on it, one short of its quarantine, so
  // that its next unit shows which of the two is at fault.
  static constexpr uint32_t kMaxFailuresOnDevice = 2;
  static constexpr uint32_t kMaxFailures = 4;
  static constexpr uint32_t kMaxBadDownloads = 5;

  WorkQueue(StateStore& store, const SampleFolder& samples, Wakeup& wakeup);

  QueueSummary summary();
  std::optional<v1::Task> oldest(v1::Task::Stage stage);
  // The oldest that needs samples, but first one with a recipe, while its sources are still kept.
  std::optional<v1::Lease> next_download();

  // The server's side.
  void describe(v1::SyncRequest& request);
  void add(const v1::Lease& lease);
  void downloaded(uint64_t lease_id);
  void download_was_bad(uint64_t lease_id);
  void reported(uint64_t lease_id);
  void give_up(uint64_t lease_id, v1::ReturnedLease::Cause cause, const std::string& message);
  // Hands back tasks that no worker has begun and that `unwanted` picks.
  void hand_back_unstarted(const std::function<bool(const v1::Lease&)>& unwanted);
  // Unless its search is finished.
  void hand_back_all();  // Also those that are being searched.
  void cancel(uint64_t lease_id);
  std::optional<v1::Task> remove(uint64_t lease_id);
  void remove_all_but_unsent_results();

  // The devices' side. What was leased for a device that is not active is free for any other.
  void set_active_devices(std::set<std::string> device_ids);
  enum class Need {
    kNext,  // The worker is busy, and wants a task to prepare meanwhile.
    kNow,   // It is idle. A GPU then takes others' next tasks, and even the CPU's current one.
    kUnfinished,  // Only a task that has been begun.
  };
  std::optional<ClaimedTask> claim(const Device& device, Need need);
  // These two say whether the claim still holds.
  bool start(Claim claim);
  bool show_progress(Claim claim, double fraction_done);
  void save_progress(Claim claim, v1::TaskProgress progress);
  void release(Claim claim);
  void samples_lost(Claim claim);
  void device_failed(Claim claim, const std::string& reason);
  void searched(Claim claim, v1::ReportRequest report, uint32_t detections);

 private:
  struct Entry {
    v1::Task task;
    double fraction_done = 0;  // Ahead of the task's checkpoint.
    uint64_t claim_serial = 0;
    std::string claimant{};
    bool running = false;
    std::multiset<std::string> failed_on{};
    std::set<std::string> without_analysis{};  // Devices that cannot run the unit.
    std::string last_failure{};

    [[nodiscard]] bool is_shunned_by(const std::string& device_id) const {
      const auto& barred = task.lease().barred_devices();
      return failed_on.count(device_id) >= kMaxFailuresOnDevice ||
             without_analysis.contains(device_id) ||
             std::find(barred.begin(), barred.end(), device_id) != barred.end();
    }
  };

  Entry* find(uint64_t lease_id, v1::Task::Stage stage);
  Entry* find(Claim claim);
  [[nodiscard]] int claim_rank(const Entry& entry, const std::string& device_id, Need need) const;
  void move_to(Entry& entry, v1::Task::Stage stage);
  void give_up(Entry& entry, v1::ReturnedLease::Cause cause, const std::string& message);
  void give_up_hopeless(const std::string& sound_device_id);
  void erase(uint64_t lease_id);

  StateStore& store_;
  const SampleFolder& samples_;
  Wakeup& wakeup_;
  std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;  // By lease id, which is by age.
  std::set<std::string> active_devices_;
  std::map<std::string, std::string>
      last_analysis_;  // By device: the type of its last unit's settings.
  uint64_t last_serial_ = 0;
};

}  // namespace chirpgrid
