#include "client/search/device_pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

namespace chirpgrid {
namespace {

constexpr int kMostFailuresInARow = 2;

}  // namespace

DevicePool::DevicePool(PoolOptions options) : options_(std::move(options)) {
  const std::scoped_lock lock(mutex_);
  if (!options_.await_devices) {
    start_all();
    return;
  }
  start_thread([this] {
    PoolDevices found = options_.await_devices();
    const std::scoped_lock later_lock(mutex_);
    static_cast<PoolDevices&>(options_) = std::move(found);
    if (!stopping_) start_all();
  });
}

DevicePool::~DevicePool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void DevicePool::submit(UnitTask task) {
  const Analysis* analysis = &analysis_of(task.unit);
  std::string name = task.unit.name();
  const size_t bytes = task.unit.samples().data().size();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] {
    return error_ || queue_.empty() ||
           (queue_.size() < options_.shape.queued_units &&
            queued_bytes_ + bytes <= options_.shape.queued_bytes);
  });
  if (error_) std::rethrow_exception(error_);
  queue_.push_back({std::move(task), analysis, std::move(name), bytes});
  queued_bytes_ += bytes;
  ++unfinished_;
  find_device_for_each_unit();
}

void DevicePool::finish() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return error_ || (has_devices_ && unfinished_ == 0); });
  if (error_) std::rethrow_exception(error_);
}

// The caller holds the mutex, here and in the next three.
void DevicePool::start_all() {
  for (const Device& device : options_.devices) start(device);
  has_devices_ = true;
  find_device_for_each_unit();
}

void DevicePool::start(const Device& device) {
  Slot& slot = slots_.emplace_back();
  slot.device = device;
  const PoolShape& shape = options_.shape;
  const int wanted =
      device.is_gpu() ? shape.threads_for_a_gpu
                      : std::min(shape.threads_for_the_cpu, static_cast<int>(device.threads / 2));
  // Where there are many GPUs, one's second unit would keep another waiting for its first.
  const int share = shape.loaded_units / static_cast<int>(options_.devices.size());
  for (int i = 0; i < std::max(std::min(wanted, share), 1); ++i) {
    start_thread([this, &slot, i] { work(slot, i); });
  }
}

void DevicePool::start_thread(std::function<void()> task) {
  threads_.emplace_back([this, task = std::move(task)] {
    try {
      task();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!error_) error_ = std::current_exception();
      changed_.notify_all();
    }
  });
}

void DevicePool::find_device_for_each_unit() {
  changed_.notify_all();
  if (!has_devices_) return;
  for (const Job& job : queue_) {
    const auto is_able = [&](const Slot& slot) {
      return !slot.given_up && slot.device.has_analysis(job.analysis->name());
    };
    if (stopping_ || error_ || std::ranges::any_of(slots_, is_able)) continue;
    if (options_.spare && options_.spare->has_analysis(job.analysis->name())) {
      options_.warn("no GPU can go on, so the CPU takes over");
      start(*std::exchange(options_.spare, std::nullopt));
    } else {
      const std::string cause = last_failure_.empty() ? "none has its analysis" : last_failure_;
      error_ = std::make_exception_ptr(
          DeviceError(fmt::format("no device is left to search {}: {}", job.name, cause)));
    }
  }
}

void DevicePool::work(Slot& slot, size_t thread) {
  // A GPU takes a second to start, and does so while the first unit is read.
  if (thread == 0) run_if_wanted(slot);
  while (std::optional<Job> job = take(slot)) {
    const bool is_done = search(slot, thread, *job);
    if (is_done) job.reset();  // Freeing its samples takes a while.
    const std::scoped_lock lock(mutex_);
    if (is_done) {
      --unfinished_;
      slot.failures = 0;
    } else {
      queued_bytes_ += job->sample_bytes;
      queue_.push_front(*std::move(job));
    }
    find_device_for_each_unit();
  }
}

std::optional<DevicePool::Job> DevicePool::take(Slot& slot) {
  for (std::unique_lock lock(mutex_); !stopping_ && !error_ && !slot.given_up;
       changed_.wait(lock)) {
    if (std::cmp_greater_equal(unfinished_ - queue_.size(), options_.shape.loaded_units)) continue;
    // A worker opens another screener whenever the analysis changes.
    auto next = std::ranges::find(queue_, slot.last_analysis, &Job::analysis);
    if (next == queue_.end()) {
      next = std::ranges::find_if(
          queue_, [&](const Job& job) { return slot.device.has_analysis(job.analysis->name()); });
    }
    if (next == queue_.end()) continue;
    Job job = std::move(*next);
    queue_.erase(next);
    queued_bytes_ -= job.sample_bytes;
    slot.last_analysis = job.analysis;
    changed_.notify_all();
    return job;
  }
  return std::nullopt;
}

// It is null if the device is not ready.
std::shared_ptr<DevicePool::Run> DevicePool::run_if_wanted(Slot& slot) {
  const std::scoped_lock starting(slot.starting);
  if (const std::scoped_lock lock(mutex_); slot.given_up || stopping_) return nullptr;
  if (slot.run) return slot.run;
  try {
    const auto run = std::make_shared<Run>();
    Searcher& first = *(run->lanes.emplace_back().searcher = options_.open(slot.device));
    for (int lane = 1; lane < options_.shape.lanes; ++lane) {
      if (std::unique_ptr<Searcher> next = first.open_lane(lane))
        run->lanes.emplace_back().searcher = std::move(next);
    }
    slot.run = run;
  } catch (const DeviceError& error) {
    note_failure(slot, fmt::format("{} does not start: {}", slot.device.name, error.what()));
  }
  return slot.run;
}

// Says whether the unit is done. If not, the job holds as much of its search as can be trusted.
bool DevicePool::search(Slot& slot, size_t thread, Job& job) {
  if (!job.loaded) job.loaded = job.analysis->load(std::move(job.unit));
  const LoadedUnit& unit = *job.loaded;
  const auto on_progress = [&](const SearchProgress& progress) {
    job.checkpoint = progress.checkpoint;
    const double before = std::exchange(job.fraction_done, progress.fraction_done);
    options_.on_progress((job.fraction_done - before) * job.operations);
    const std::scoped_lock lock(mutex_);
    return !stopping_ && !error_;
  };
  const std::shared_ptr<Run> run = run_if_wanted(slot);
  if (!run) return false;
  const auto fail = [&](const std::string& cause) {
    end_run(slot, *run, fmt::format("{} failed on {}: {}", slot.device.name, job.name, cause));
    return false;
  };
  Lane& lane = run->lanes[thread % run->lanes.size()];
  std::unique_lock in_use(lane.in_use);
  if (run->has_failed) return false;
  const auto start = std::chrono::steady_clock::now();
  std::optional<std::string> result;
  try {
    result =
        lane.searcher->search(unit, {.resume_from = job.checkpoint, .on_progress = on_progress});
  } catch (const DeviceError& error) {
    return fail(error.what());
  }
  if (!result) return false;
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  in_use.unlock();

  RecheckedResult checked = unit.recheck(*result);
  if (!checked.fault)
    checked.fault = unit.audit(checked.records, std::random_device()(), time.count());
  if (checked.fault) {
    job.checkpoint.clear();
    return fail("its result is wrong: " + *checked.fault);
  }
  job.on_searched(unit.settings(), std::move(checked.records));
  return true;
}

// All its lanes fail with it, which counts as one failure.
void DevicePool::end_run(Slot& slot, Run& run, const std::string& cause) {
  const std::scoped_lock starting(slot.starting);
  if (run.has_failed.exchange(true)) return;
  for (Lane& lane : run.lanes) lane.searcher->interrupt();
  slot.run.reset();
  note_failure(slot, cause);
}

void DevicePool::note_failure(Slot& slot, const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  last_failure_ = cause;
  slot.given_up |= ++slot.failures >= kMostFailuresInARow;
  options_.warn(cause + (slot.given_up ? ". It gets no more units" : ". It is started again"));
  find_device_for_each_unit();
}

}  // namespace chirpgrid
