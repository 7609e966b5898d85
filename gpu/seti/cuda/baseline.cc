#include "gpu/seti/cuda/baseline.h"

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "gpu/cuda/cufft_plans.h"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kMostBaselinePairs = 16;

class CufftTimer {
 public:
  CufftTimer(const float2* samples, size_t sample_count, cudaStream_t stream)
      : sample_count_(sample_count),
        stream_(stream),
        in_(make_device_array<float2>(kMostBaselinePairs * sample_count)),
        out_(make_device_array<float2>(kMostBaselinePairs * sample_count)) {
    for (size_t pair = 0; pair < kMostBaselinePairs; ++pair) {
      copy_async(in_.get() + pair * sample_count, samples, sample_count, stream);
    }
  }

  double best_seconds_a_pair(cufftType type, uint32_t length) {
    double best = std::numeric_limits<double>::infinity();
    for (uint32_t pairs = 1; pairs <= kMostBaselinePairs; pairs *= 2) {
      const CufftPlan plan(type, length, static_cast<uint32_t>(pairs * sample_count_ / length));
      best = std::min(best, median_seconds(plan) / pairs);
    }
    return best;
  }

 private:
  double median_seconds(const CufftPlan& plan) {
    constexpr int kRuns = 20;  // Back to back, so that launching hides behind the work.
    const auto work = make_device_array<std::byte>(plan.work_bytes() + 1);
    std::array<double, 5> seconds{};
    for (double& trial : seconds) {
      plan.run(in_.get(), out_.get(), work.get(), stream_);
      record(start_, stream_);
      for (int run = 0; run < kRuns; ++run) plan.run(in_.get(), out_.get(), work.get(), stream_);
      record(end_, stream_);
      trial = seconds_between(start_, end_) / kRuns;
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

  size_t sample_count_;
  cudaStream_t stream_;
  DeviceArray<float2> in_;
  DeviceArray<float2> out_;
  Event start_ = make_event(cudaEventDefault);
  Event end_ = make_event(cudaEventDefault);
};

}  // namespace

double measure_cufft_seconds(const Plan& plan, const float2* samples, cudaStream_t stream) {
  CufftTimer timer(samples, plan.sample_count, stream);
  std::vector<double> pair_seconds;
  for (const LengthPlan& length : plan.lengths) {
    pair_seconds.push_back(timer.best_seconds_a_pair(CUFFT_C2C, length.fft_length));
    if (length.autocorrelations) {
      pair_seconds.back() += timer.best_seconds_a_pair(CUFFT_R2C, length.fft_length);
    }
  }
  double seconds = 0;
  for (const Pair& pair : plan.pairs) seconds += pair_seconds[pair.length_index];
  return seconds;
}

}  // namespace chirpgrid::cuda
