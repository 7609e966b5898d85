#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

namespace chirpgrid::server::store {

// Threads that are handed the waiting jobs, oldest first, up to `max_group` at a time. Its
// destructor finishes those that wait, so make it its owner's last member.
template <class Job>
class JobQueue {
 public:
  using Run = std::function<void(const std::vector<Job>&)>;  // It must not throw.

  JobQueue(size_t max_group, const Run& run, unsigned threads = 1) {
    while (threads_.size() < threads) {
      threads_.emplace_back([this, max_group, run](const std::stop_token& stop) {
        for (std::vector<Job> jobs; !(jobs = take(max_group, stop)).empty(); jobs.clear())
          run(jobs);
      });
    }
  }

  // For any thread. Says no if `max_waiting` jobs wait already.
  bool submit(Job job, size_t max_waiting = std::numeric_limits<size_t>::max()) {
    {
      const std::scoped_lock lock(mutex_);
      if (waiting_.size() >= max_waiting) return false;
      waiting_.push_back(std::move(job));
    }
    wake_.notify_one();
    return true;
  }

 private:
  std::vector<Job> take(size_t max_group, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, stop, [&] { return !waiting_.empty(); });
    std::vector<Job> jobs;
    for (; !waiting_.empty() && jobs.size() < max_group; waiting_.pop_front()) {
      jobs.push_back(std::move(waiting_.front()));
    }
    return jobs;
  }

  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Job> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace chirpgrid::server::store
