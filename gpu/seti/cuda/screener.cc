// Screens a range of pairs: sorts them by length, deals batches out to the streams, and waits once.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <vector>

#include "gpu/cuda/card.h"
#include "gpu/cuda/cufft_plans.h"
#include "gpu/launch_pace.h"
#include "gpu/seti/cuda/bands.h"
#include "gpu/seti/cuda/batch_runner.h"
#include "gpu/seti/pair_screener.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid::cuda {
namespace {

constexpr uint32_t kMostPairsAtOnce = 1U << 15;
constexpr double kSlowestOperationsPerS = 2e11;  // Assumed until the card has been timed.

float rounded_down(double value) { return std::nextafter(static_cast<float>(value), 0.0F); }

bool same_gaussian_gates(const BestSoFar& a, const BestSoFar& b) {
  return a.gaussian_fitted == b.gaussian_fitted && a.gaussian_reported == b.gaussian_reported &&
         (a.gaussian_reported || a.gaussian == b.gaussian);
}

// Of the leading jobs. They go to one stream, so there must not be too many.
uint32_t count_sharing_bands(std::span<const PairJob> jobs, uint32_t fft_length) {
  constexpr size_t kMostJobs = 512;
  jobs = jobs.first(std::min(jobs.size(), kMostJobs));
  const auto end = std::ranges::find_if(jobs, [&](const PairJob& job) {
    return band_chirp(job.chirp, fft_length) != band_chirp(jobs.front().chirp, fft_length);
  });
  return static_cast<uint32_t>(end - jobs.begin());
}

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

// "cuFFT alone": the time that cuFFT needs for the plan's transforms and nothing else, each length
// at its best batch size. `samples` is on the card, and is used as input.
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

class CudaScreener : public PairScreener {
 public:
  CudaScreener(const ScreenerOptions& options, const BlockLimits& limits)
      : options_(options), limits_(limits) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "tell its free memory");
    const size_t mebibytes = std::max(std::min(options.workspace_mebibytes, free_bytes / 2 >> 20),
                                      kLeastStreamMebibytes);
    const size_t streams = std::min(options.streams, mebibytes / kLeastStreamMebibytes);
    for (size_t stream = 0; stream < streams; ++stream)
      streams_.emplace_back(mebibytes / streams << 20);
    // Kernels leave the padding of a Nomination unwritten, and it is copied out with the rest.
    zero_async(nominations_.get(), options.most_nominations, main_stream());
  }

  void load(Plan plan, std::span<const std::complex<float>> samples) override {
    forget_graphs([](const LengthPlan&) { return true; });
    ranges_.clear();
    unit_.load(std::move(plan), samples, main_stream());
    clear_cells();
  }

  Screening screen(PairRange range, const BestSoFar& best) override {
    if (!ranges_.empty() && !same_gaussian_gates(best, ranges_.back().second)) {
      forget_graphs([](const LengthPlan& length) { return length.gaussians; });
    }
    ranges_.emplace_back(range, best);
    Screening screening;
    for (uint32_t first = range.first; first < range.end; first += kMostPairsAtOnce) {
      screen_part({first, std::min(first + kMostPairsAtOnce, range.end)}, best, nullptr, screening);
    }
    return screening;
  }

  // The stages are timed by screening the unit's ranges again, in one stream.
  Measurements measure() override {
    Measurements measurements;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "tell its free memory");
    measurements.device_memory_bytes = total_bytes - free_bytes;
    StageClock clock;
    clear_cells();
    for (const auto& [range, best] : ranges_) {
      for (uint32_t first = range.first; first < range.end; first += kMostPairsAtOnce) {
        Screening ignored;
        screen_part({first, std::min(first + kMostPairsAtOnce, range.end)}, best, &clock, ignored);
        clock.settle(measurements);
      }
    }
    measurements.baseline_name = "cuFFT alone";
    measurements.baseline_seconds =
        measure_cufft_seconds(unit_.plan(), unit_.samples(), main_stream());
    return measurements;
  }

 private:
  [[nodiscard]] cudaStream_t main_stream() const { return streams_.front().stream(); }

  void clear_cells() { zero_async(cell_floors_.get(), unit_.plan().cells.count(), main_stream()); }

  void screen_part(PairRange range, const BestSoFar& best, StageClock* clock,
                   Screening& screening) {
    const auto start = std::chrono::steady_clock::now();
    const Plan& plan = unit_.plan();
    // Usually the short lengths lead, because their kernels have too few blocks to fill the card.
    const bool in_turn = seeks_best_pulse(plan, range, best);
    const std::span<PairJob> jobs(host_jobs_.get(), range.size());
    list_jobs(plan, range, in_turn, jobs);
    const std::span<BatchStream> streams(streams_.data(),
                                         in_turn || clock != nullptr ? 1 : streams_.size());

    *host_state_ = {rounded_down(best.spike), rounded_down(best.autocorrelation),
                    rounded_down(best.pulse), 0, 0};
    copy_async(state_.get(), host_state_.get(), 1, main_stream());
    copy_async(jobs_.get(), jobs.data(), jobs.size(), main_stream());
    zero_async(trace_sums_.get(), range.size(), main_stream());
    for (const BatchStream& stream : streams.subspan(1)) stream.follow(streams.front());
    if (clock != nullptr) clock->mark({}, main_stream());

    const bool has_gaussians = plan.gaussians.series_length > 0;
    queue_batches({unit_, cufft_, limits_, options_.plain, pace_.launch_operations(),
                   has_gaussians ? describe_gaussians(plan.gaussians, best) : GaussianJob{}, clock},
                  jobs, streams);
    for (const BatchStream& stream : streams.subspan(1)) streams.front().follow(stream);
    fetch(range, screening);
    if (pace_.note(plan.operations(range), std::chrono::steady_clock::now() - start)) {
      forget_graphs([](const LengthPlan&) { return true; });
    }
  }

  void forget_graphs(bool (*is_stale)(const LengthPlan&)) {
    for (BatchStream& stream : streams_) {
      stream.forget_graphs([&](int kind) { return is_stale(unit_.plan().lengths[kind / 2]); });
    }
  }

  void queue_batches(const RangeSettings& settings, std::span<const PairJob> jobs,
                     std::span<BatchStream> streams) {
    const Plan& plan = unit_.plan();
    const RangeOutput output{state_.get(),      nominations_.get(), options_.most_nominations,
                             trace_sums_.get(), plan.cells,         cell_floors_.get()};
    // Each piece of work goes to the stream that has been given the least to do.
    std::vector<double> stream_operations(streams.size());
    for (auto first = jobs.begin(); first != jobs.end();) {
      const auto end = first + count_alike(plan, {first, jobs.end()});
      const Pair& like = plan.pairs[first->pair];
      const LengthPlan& length = plan.lengths[like.length_index];
      const BatchRunner runner(settings, like);
      const uint32_t most_pairs = runner.most_pairs(streams.front().workspace_bytes());
      while (first != end) {
        const auto left = static_cast<uint32_t>(end - first);
        const bool replayed = runner.can_be_replayed() && left >= BatchStream::kReplayedPairs;
        uint32_t count = replayed ? BatchStream::kReplayedPairs : std::min(most_pairs, left);
        if (runner.uses_bands()) count = count_sharing_bands({first, end}, length.fft_length);
        const auto idlest = std::ranges::min_element(stream_operations);
        *idlest += count * plan.operations(first->pair);
        BatchStream& stream = streams[idlest - stream_operations.begin()];
        const auto queue = [&](const PairJob* on_card) {
          runner.queue({on_card, count, length.fft_length, length.spectra, output}, first->chirp,
                       most_pairs, stream);
        };
        const PairJob* on_card = jobs_.get() + (first - jobs.begin());
        if (replayed) {
          stream.replay(batch_kind(plan, first->pair), on_card, queue);
        } else {
          queue(on_card);
        }
        first += count;
      }
    }
  }

  void fetch(PairRange range, Screening& screening) {
    copy_async(host_state_.get(), state_.get(), 1, main_stream());
    copy_async(host_trace_sums_.get(), trace_sums_.get(), range.size(), main_stream());
    streams_.front().finish();

    for (const int64_t sum : std::span(host_trace_sums_.get(), range.size())) {
      screening.trace.push_back(
          trace_byte(static_cast<double>(sum) / kTraceUnit, unit_.plan().sample_count));
    }
    const size_t earlier = screening.nominations.size();
    const uint32_t count = host_state_->nomination_count;
    if (host_state_->lost_work != 0 || earlier + count > options_.most_nominations) {
      screening.buffer_full = true;
    } else if (count > 0) {
      screening.nominations.resize(earlier + count);
      check(cudaMemcpy(&screening.nominations[earlier], nominations_.get(),
                       count * sizeof(Nomination), cudaMemcpyDeviceToHost),
            "fetch the nominations");
    }
  }

  ScreenerOptions options_;
  BlockLimits limits_;
  DeviceUnit unit_;
  CufftPlans cufft_;
  std::vector<BatchStream> streams_;
  LaunchPace pace_{kSlowestOperationsPerS, kGpuLaunchSeconds};
  std::vector<std::pair<PairRange, BestSoFar>> ranges_;  // Of this unit, for `measure`.

  DeviceArray<RangeState> state_ = make_device_array<RangeState>(1);
  DeviceArray<PairJob> jobs_ = make_device_array<PairJob>(kMostPairsAtOnce);
  DeviceArray<int64_t> trace_sums_ = make_device_array<int64_t>(kMostPairsAtOnce);
  DeviceArray<Nomination> nominations_ = make_device_array<Nomination>(options_.most_nominations);
  DeviceArray<float> cell_floors_ =
      make_device_array<float>(size_t{CellGrid::kTypes} * kMaxCellsInTime * kMaxCellsAcrossBand);
  PinnedArray<RangeState> host_state_ = make_pinned_array<RangeState>(1);
  PinnedArray<PairJob> host_jobs_ = make_pinned_array<PairJob>(kMostPairsAtOnce);
  PinnedArray<int64_t> host_trace_sums_ = make_pinned_array<int64_t>(kMostPairsAtOnce);
};

}  // namespace
}  // namespace chirpgrid::cuda

namespace chirpgrid {

cuda::ScreenerFactory seti_cuda() {
  return {kNarrowbandName,
          [](const auto& options, const auto& limits) -> std::unique_ptr<Screener> {
            return std::make_unique<cuda::CudaScreener>(options, limits);
          }};
}

}  // namespace chirpgrid
