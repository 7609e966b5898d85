#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <vector>

#include "workunits/split/job_thread.h"

namespace chirpgrid {

// Runs jobs on other threads, each with a workspace that is used again, and ends them in order.
template <class Work>
class OrderedJobs {
 public:
  using Step = std::function<void(Work&)>;

  explicit OrderedJobs(size_t count) : workers_(count) {}

  // Calls `begin` here, `job` on another thread, and `end` here again during a later call.
  void start(const Step& begin, Step job, Step end = nullptr) {
    Worker& worker = workers_[started_++ % workers_.size()];
    end_job(worker);
    begin(worker.work);
    worker.end = std::move(end);
    worker.job = worker.thread.start(
        std::packaged_task<void()>([&worker, job = std::move(job)] { job(worker.work); }));
  }

  void finish() {
    for (size_t i = 0; i < workers_.size(); ++i)
      end_job(workers_[(started_ + i) % workers_.size()]);
  }

 private:
  struct Worker {
    Work work;
    Step end;
    std::future<void> job;
    JobThread thread;  // Last, so that it is waited for before the rest goes.
  };

  static void end_job(Worker& worker) {
    if (!worker.job.valid()) return;
    worker.job.get();
    if (worker.end) worker.end(worker.work);
  }

  std::vector<Worker> workers_;
  size_t started_ = 0;
};

}  // namespace chirpgrid
