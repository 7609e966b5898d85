#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <vector>

#include "workunits/split/job_thread.h"

namespace chirpgrid {

// Runs jobs on other threads, each with a workspace that is used again, and ends them in order.
template <class Work>
class Lanes {
 public:
  using Step = std::function<void(Work&)>;

  explicit Lanes(size_t count) : lanes_(count) {}

  // Calls `begin` here, `job` on another thread, and `end` here again during a later call.
  void start(const Step& begin, Step job, Step end = nullptr) {
    Lane& lane = lanes_[started_++ % lanes_.size()];
    end_job(lane);
    begin(lane.work);
    lane.end = std::move(end);
    lane.job = lane.thread.start(
        std::packaged_task<void()>([&lane, job = std::move(job)] { job(lane.work); }));
  }

  void finish() {
    for (size_t i = 0; i < lanes_.size(); ++i) end_job(lanes_[(started_ + i) % lanes_.size()]);
  }

 private:
  struct Lane {
    Work work;
    Step end;
    std::future<void> job;
    JobThread thread;  // Last, so that it is waited for before the rest goes.
  };

  static void end_job(Lane& lane) {
    if (!lane.job.valid()) return;
    lane.job.get();
    if (lane.end) lane.end(lane.work);
  }

  std::vector<Lane> lanes_;
  size_t started_ = 0;
};

}  // namespace chirpgrid
