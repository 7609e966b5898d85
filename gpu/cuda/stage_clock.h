#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "gpu/cuda/runtime.h"
#include "gpu/measurements.h"

namespace chirpgrid::cuda {

// Times the launches of one stream by stage, for the benchmark.
class StageClock {
 public:
  // What was queued since the last mark belongs to `stage`, or to none if that is empty.
  void mark(std::string_view stage, cudaStream_t stream) {
    if (used_ == marks_.size()) marks_.push_back({{}, make_event(cudaEventDefault)});
    marks_[used_].stage = stage;
    record(marks_[used_++].event, stream);
  }

  // Waits for the marks so far, and adds them up.
  void settle(Measurements& totals) {
    for (size_t i = 1; i < used_; ++i) {
      if (marks_[i].stage.empty()) continue;
      const double seconds = seconds_between(marks_[i - 1].event, marks_[i].event);
      auto stage = std::ranges::find(totals.stages, marks_[i].stage, &StageTime::name);
      if (stage == totals.stages.end()) {
        stage = totals.stages.insert(stage, {std::string(marks_[i].stage)});
      }
      stage->seconds += seconds;
      totals.longest_launch_seconds = std::max(totals.longest_launch_seconds, seconds);
    }
    used_ = 0;
  }

 private:
  struct Mark {
    std::string_view stage;
    Event event;
  };

  std::vector<Mark> marks_;
  size_t used_ = 0;
};

}  // namespace chirpgrid::cuda
