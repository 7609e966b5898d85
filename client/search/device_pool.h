// Searches units on all the chosen devices at once, from one bounded queue.
//
// A result is rechecked and audited here as a server would check it. A device that fails, or whose
// result is wrong, puts its unit back and is started afresh. If it fails again it is given up, and
// the others go on from the unit's checkpoint.

#pragma once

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

// One loads or checks a unit while the other has the GPU. The CPU has nothing to overlap with.
inline constexpr int kThreadsForAGpu = 2;
inline constexpr int kMostLoadedUnits = 8;  // On all devices together, since each takes memory.

struct UnitTask {
  v1::Unit unit;
  double operations = 0;
  // It is called on one of the pool's threads, with the unit less its samples' data.
  std::function<void(const v1::Unit& settings, std::string records)> on_searched;
  std::string checkpoint{};
  double fraction_done = 0;
};

struct PoolOptions {
  std::vector<Device> devices;
  std::optional<Device> spare{};  // It starts once there is a unit that no other device can search.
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

  // Both throw DeviceError once no device is left for a unit, and pass on what on_searched throws.
  // This one waits while the queue is full,
  void submit(UnitTask task);
  // and this one until every unit is searched.
  void finish();

 private:
  struct Slot {
    Device device;
    bool given_up = false;  // The pool's mutex guards this and `failures`.
    int failures = 0;       // Since its last good result.
    std::mutex in_use{};    // It guards the searcher.
    std::unique_ptr<Searcher> searcher{};
  };

  void start(const Device& device);
  void find_device_for_each_unit();
  void work(Slot& slot);
  std::optional<UnitTask> take(Slot& slot);
  bool open_if_wanted(Slot& slot);
  bool search(Slot& slot, UnitTask& task);
  void note_failure(Slot& slot, const std::string& cause);

  PoolOptions options_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<UnitTask> queue_;
  size_t unfinished_ = 0;  // In the queue or under way.
  std::string last_failure_;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::list<Slot> slots_;
  std::list<std::jthread> threads_;  // Last, so that they end before the rest goes.
};

}  // namespace chirpgrid
