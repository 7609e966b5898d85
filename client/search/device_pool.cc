#include "client/search/device_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

namespace chirpgrid {
namespace {

constexpr size_t kMostQueuedUnits = 16;  // A recording's units take 2 MiB at most.
constexpr int kMostFailuresInARow = 2;

bool can_search(const Device& device, const UnitTask& task) {
  return device.has_analysis(analysis_of(task.unit).name());
}

}  // namespace

DevicePool::DevicePool(PoolOptions options) : options_(std::move(options)) {
  const std::scoped_lock lock(mutex_);
  for (const Device& device : options_.devices) start(device);
}

DevicePool::~DevicePool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void DevicePool::submit(UnitTask task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return error_ || queue_.size() < kMostQueuedUnits; });
  if (error_) std::rethrow_exception(error_);
  queue_.push_back(std::move(task));
  ++unfinished_;
  find_device_for_each_unit();
}

void DevicePool::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return error_ || unfinished_ == 0; });
  if (error_) std::rethrow_exception(error_);
}

// The caller holds the mutex, here and in the next.
void DevicePool::start(const Device& device) {
  Slot& slot = slots_.emplace_back();
  slot.device = device;
  // Where there are many GPUs, one's second unit would keep another waiting for its first.
  const bool overlaps =
      device.is_gpu() && kThreadsForAGpu * options_.devices.size() <= kMostLoadedUnits;
  for (int i = 0; i < (overlaps ? kThreadsForAGpu : 1); ++i) {
    threads_.emplace_back([this, &slot] { work(slot); });
  }
}

void DevicePool::find_device_for_each_unit() {
  changed_.notify_all();
  for (const UnitTask& task : queue_) {
    const auto is_able = [&](const Slot& slot) {
      return !slot.given_up && can_search(slot.device, task);
    };
    if (stopping_ || error_ || std::ranges::any_of(slots_, is_able)) continue;
    if (options_.spare && can_search(*options_.spare, task)) {
      options_.warn("no GPU can go on, so the CPU takes over");
      start(*std::exchange(options_.spare, std::nullopt));
    } else {
      const std::string cause = last_failure_.empty() ? "none has its analysis" : last_failure_;
      error_ = std::make_exception_ptr(
          DeviceError(fmt::format("no device is left to search {}: {}", task.unit.name(), cause)));
    }
  }
}

void DevicePool::work(Slot& slot) {
  try {
    {
      // A GPU takes a second to start, and does so while the first unit is read.
      const std::scoped_lock in_use(slot.in_use);
      open_if_wanted(slot);
    }
    while (std::optional<UnitTask> task = take(slot)) {
      const bool is_done = search(slot, *task);
      const std::scoped_lock lock(mutex_);
      if (is_done) {
        --unfinished_;
        slot.failures = 0;
      } else {
        queue_.push_front(*std::move(task));
      }
      find_device_for_each_unit();
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = std::current_exception();
    changed_.notify_all();
  }
}

std::optional<UnitTask> DevicePool::take(Slot& slot) {
  for (std::unique_lock lock(mutex_); !stopping_ && !error_ && !slot.given_up;
       changed_.wait(lock)) {
    const auto next = std::ranges::find_if(
        queue_, [&](const UnitTask& task) { return can_search(slot.device, task); });
    if (next == queue_.end() || unfinished_ - queue_.size() >= kMostLoadedUnits) continue;
    UnitTask task = std::move(*next);
    queue_.erase(next);
    changed_.notify_all();
    return task;
  }
  return std::nullopt;
}

// The caller holds the slot's mutex. Says whether the device is ready.
bool DevicePool::open_if_wanted(Slot& slot) {
  {
    const std::scoped_lock lock(mutex_);
    if (slot.given_up) slot.searcher.reset();
    if (slot.given_up || stopping_) return false;
  }
  try {
    if (!slot.searcher) slot.searcher = options_.open(slot.device);
  } catch (const DeviceError& error) {
    note_failure(slot, fmt::format("{} does not start: {}", slot.device.name, error.what()));
  }
  return slot.searcher != nullptr;
}

// Says whether the unit is done. If not, the task holds as much of its search as can be trusted.
bool DevicePool::search(Slot& slot, UnitTask& task) {
  const std::unique_ptr<LoadedUnit> unit = load_for_analysis(task.unit);
  const auto on_progress = [&](const SearchProgress& progress) {
    task.checkpoint = progress.checkpoint;
    const double before = std::exchange(task.fraction_done, progress.fraction_done);
    options_.on_progress((task.fraction_done - before) * task.operations);
    const std::scoped_lock lock(mutex_);
    return !stopping_ && !error_;
  };
  std::unique_lock in_use(slot.in_use);
  const auto fail = [&](const std::string& cause) {
    slot.searcher.reset();
    note_failure(slot,
                 fmt::format("{} failed on {}: {}", slot.device.name, task.unit.name(), cause));
    return false;
  };
  if (!open_if_wanted(slot)) return false;
  const auto start = std::chrono::steady_clock::now();
  std::optional<std::string> result;
  try {
    result =
        slot.searcher->search(*unit, {.resume_from = task.checkpoint, .on_progress = on_progress});
  } catch (const DeviceError& error) {
    return fail(error.what());
  }
  if (!result) return false;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  in_use.unlock();

  RecheckedResult checked = unit->recheck(*result);
  if (!checked.fault)
    checked.fault = unit->audit(checked.records, std::random_device()(), time.count());
  if (checked.fault) {
    task.checkpoint.clear();
    in_use.lock();
    return fail("its result is wrong: " + *checked.fault);
  }
  task.on_searched(unit->settings(), std::move(checked.records));
  return true;
}

void DevicePool::note_failure(Slot& slot, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  last_failure_ = cause;
  slot.given_up |= ++slot.failures >= kMostFailuresInARow;
  options_.warn(cause + (slot.given_up ? ". It gets no more units" : ". It is started again"));
  find_device_for_each_unit();
}

}  // namespace chirpgrid
