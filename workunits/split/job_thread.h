#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

namespace chirpgrid {

// One thread for many short jobs. A new thread for each would often start on a busy core.
class JobThread {
 public:
  // The job before must have ended. The destructor waits for the last one.
  std::future<void> start(std::packaged_task<void()> job) {
    std::future<void> ended = job.get_future();
    {
      const std::scoped_lock lock(mutex_);
      waiting_ = std::move(job);
    }
    changed_.notify_one();
    return ended;
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return waiting_.valid(); })) {
      std::packaged_task<void()> job = std::move(waiting_);
      lock.unlock();
      job();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::packaged_task<void()> waiting_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace chirpgrid
