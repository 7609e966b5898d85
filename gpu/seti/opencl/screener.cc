// Screens a range of pairs: sorts them by length, queues them in batches, and waits once.

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "gpu/opencl/screeners.h"
#include "gpu/seti/opencl/batch_runner.h"
#include "gpu/seti/pair_screener.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace opencl {
namespace {

class SetiScreener final : public PairScreener {
 public:
  SetiScreener(Device& device, const ScreenerOptions& options)
      : queue_(device),
        unit_(device),
        output_(queue_, unit_.plan, options.most_nominations),
        runner_(queue_, unit_, output_, options.workspace_bytes) {}

  void load(Plan plan, std::span<const std::complex<float>> samples) override {
    ranges_.clear();
    unit_.load(std::move(plan), samples, queue_);
    output_.clear_cells();
  }

  Screening screen(PairRange range, const BestSoFar& best) override {
    ranges_.emplace_back(range, best);
    queue_.run_paced(unit_.plan.operations(range), [&] { queue_range(range, best); });
    return output_.fetch();
  }

  // The stages are timed by screening the unit's ranges again.
  Measurements measure() override {
    Measurements measurements;
    measurements.device_memory_bytes = queue_.device().buffer_bytes();
    output_.clear_cells();
    for (const auto& range : ranges_) {
      queue_.time_stages([&] { queue_range(range.first, range.second); }, measurements);
    }
    measurements.baseline_name = "Plain FFTs alone";
    measurements.baseline_seconds = transform_seconds();
    return measurements;
  }

 private:
  void queue_range(PairRange range, const BestSoFar& best) {
    const Plan& plan = unit_.plan;
    std::vector<PairJob> jobs(range.size());
    list_jobs(plan, range, seeks_best_pulse(plan, range, best), jobs);
    output_.start(jobs, best);
    for (uint32_t first = 0; first < jobs.size();) {
      const Pair like = plan.pairs[jobs[first].pair];
      const size_t left = count_alike(plan, std::span(jobs).subspan(first));
      // Batches of one size leave none too small to fill the device.
      const uint32_t count = divide_up(left, divide_up(left, runner_.most_pairs(like)));
      runner_.run(like, first, count);
      first += count;
    }
  }

  // One transform of all samples for each pair, and half as much again for an autocorrelation.
  double transform_seconds() {
    LongFft fft(queue_);
    std::vector<double> pair_seconds;
    for (const LengthPlan& length : unit_.plan.lengths) {
      const uint32_t bits = std::countr_zero(std::max(length.fft_length, kItemPoints));
      pair_seconds.push_back(fft.seconds_a_point(bits) * unit_.plan.sample_count *
                             (length.autocorrelations ? 1.5 : 1));
    }
    double seconds = 0;
    for (const Pair& pair : unit_.plan.pairs) seconds += pair_seconds[pair.length_index];
    return seconds;
  }

  Queue queue_;
  DeviceUnit unit_;
  RangeOutput output_;
  BatchRunner runner_;
  std::vector<std::pair<PairRange, BestSoFar>> ranges_;  // Of this unit, for `measure`.
};

}  // namespace
}  // namespace opencl

opencl::ScreenerFactory seti_opencl() {
  return {kNarrowbandName,
          [](opencl::Device& device,
             const opencl::ScreenerOptions& options) -> std::unique_ptr<Screener> {
            return std::make_unique<opencl::SetiScreener>(device, options);
          }};
}

}  // namespace chirpgrid
