// Searches units on all the chosen devices at once, from one bounded queue.
//
// A result is rechecked and audited here as a server would check it. A device that fails, or whose
// result is wrong, puts its unit back and is started afresh. If it fails again it is given up, and
// the others go on from the unit's checkpoint.

#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "gpu/probe/device_choice.h"
#include "workunits/analysis.h"

namespace chirpgrid {

// One has the GPU while the others load or check their units, which can take twice as long as the
// search. The CPU has nothing to overlap with.
inline constexpr int kThreadsForAGpu = 4;
inline constexpr int kMostLoadedUnits = 8;  // On all devices together, since each takes memory.

// How much is under way at once. These defaults suit units that take far longer to search than to
// load and check.
struct PoolShape {
  size_t queued_units = 16;
  size_t queued_bytes = size_t{32} << 20;  // An empty queue takes a unit of any size.
  int loaded_units = kMostLoadedUnits;
  int threads_for_a_gpu = kThreadsForAGpu;
  int threads_for_the_cpu = 1;
  int lanes = 1;  // The units that a GPU searches at once, if its worker has so many lanes.
};

struct UnitTask {
  v1::Unit unit;
  double operations = 0;
  // It is called on one of the pool's threads, with the unit less its samples' data.
  std::function<void(const v1::Unit& settings, std::string records)> on_searched;
};

struct PoolDevices {
  std::vector<Device> devices{};
  std::optional<Device> spare{};  // It starts once there is a unit that no other device can search.
};

struct PoolOptions : PoolDevices {
  // If it is set, it gives the devices. It runs on one of the pool's threads, while units queue.
  std::function<PoolDevices()> await_devices{};
  PoolShape shape{};
  std::function<std::unique_ptr<Searcher>(const Device&)> open = open_searcher;
  // These two are called on the pool's threads.
  std::function<void(double operations)> on_progress = [](double) {};
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

class DevicePool {
 public:
  explicit DevicePool(PoolOptions options);
  DevicePool(const DevicePool&) = delete;
  DevicePool& operator=(const DevicePool&) = delete;
  ~DevicePool();  // Abandons the units that are left.

  // Both throw DeviceError once no device is left for a unit, and pass on what the callbacks throw.
  // This one waits while the queue is full,
  void submit(UnitTask task);
  // and this one until every unit is searched.
  void finish();

 private:
  struct Job : UnitTask {
    const Analysis* analysis = nullptr;
    std::string name{};
    size_t sample_bytes = 0;
    std::unique_ptr<LoadedUnit> loaded{};  // It takes over `unit`.
    std::string checkpoint{};
    double fraction_done = 0;
  };
  struct Lane {
    std::unique_ptr<Searcher> searcher;
    std::mutex in_use{};
  };
  // A device from one start until it fails.
  struct Run {
    std::deque<Lane> lanes;
    std::atomic<bool> has_failed = false;
  };
  struct Slot {
    Device device;
    bool given_up = false;  // The pool's mutex guards these three.
    int failures = 0;       // Since its last good result.
    const Analysis* last_analysis = nullptr;
    std::mutex starting{};  // It guards the run.
    std::shared_ptr<Run> run{};
  };

  void start_all();
  void start(const Device& device);
  void start_thread(std::function<void()> task);
  void find_device_for_each_unit();
  void work(Slot& slot, size_t thread);
  std::optional<Job> take(Slot& slot);
  std::shared_ptr<Run> run_if_wanted(Slot& slot);
  bool search(Slot& slot, size_t thread, Job& job);
  void end_run(Slot& slot, Run& run, const std::string& cause);
  void note_failure(Slot& slot, const std::string& cause);

  PoolOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queue_;
  size_t queued_bytes_ = 0;
  size_t unfinished_ = 0;  // In the queue or under way.
  bool has_devices_ = false;
  std::string last_failure_;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::list<Slot> slots_;
  std::list<std::jthread> threads_;  // Last, so that they end before the rest goes.
};

}  // namespace chirpgrid
