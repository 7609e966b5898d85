// The tone search inside the CUDA worker. A stream runs each trial's planes and then their sums.

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "gpu/cuda/card.h"
#include "gpu/cuda/cufft_plans.h"
#include "gpu/cuda/stage_clock.h"
#include "gpu/tones/baseline.h"
#include "gpu/tones/cuda/kernels.h"
#include "gpu/tones/trial_screener.h"

namespace chirpgrid {
namespace cuda {
namespace {

using tones::Nomination;
using tones::Trial;
using tones::TrialRange;

// Planes are made several at a time, so that a launch fills a large card.
constexpr size_t kPlaneValuesAtOnce = 64 << 20;
constexpr int32_t kCoarseValuesAtOnce = 2 << 20;
// Two streams take the trials of voltages in turn, so that one's small launches fill the other's
// gaps. A larger unit leaves few gaps, and would need too much memory.
constexpr size_t kMostOverlappedBytes = 8 << 20;

// It keeps its memory from unit to unit, and takes more when one needs it.
template <class T>
class GrowingArray {
 public:
  T* with_room(size_t count) {
    if (count > count_) {
      array_.reset();
      array_ = make_device_array<T>(count_ = count + count / 16);
      // Sums run past the ends of rows, and discard what they find there.
      check(cudaMemset(array_.get(), 0, count_ * sizeof(T)), "clear memory");
      check(cudaDeviceSynchronize(), "clear memory");
    }
    return get();
  }
  void upload(std::span<const T> values, cudaStream_t stream) {
    if (!values.empty()) copy_async(with_room(values.size()), values.data(), values.size(), stream);
  }
  [[nodiscard]] T* get() const { return array_.get(); }

 private:
  DeviceArray<T> array_;
  size_t count_ = 0;
};

// What one trial needs while it is under way.
struct TrialWorkspace {
  Stream stream = make_stream();
  Event mark = make_event();
  std::map<std::pair<int32_t, int32_t>, CufftPlan> ffts;
  GrowingArray<float2> series;
  int32_t whole_series_length = 0;  // If `series` holds all the unit's spectra, padded to this.
  GrowingArray<float2> coarse;
  GrowingArray<std::byte> fft_work;
  GrowingArray<float2> tiles;
  GrowingArray<std::byte> planes;

  void follow(const TrialWorkspace& other) const {
    record(other.mark, other.stream.get());
    check(cudaStreamWaitEvent(stream.get(), other.mark.get()), "order its streams");
  }
};

class ToneScreener final : public tones::TrialScreener {
 public:
  explicit ToneScreener(const ScreenerOptions& options) : TrialScreener(options.most_nominations) {}

  Measurements measure() override {
    Measurements measurements;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "tell its free memory");
    measurements.device_memory_bytes = total_bytes - free_bytes;
    clock_.emplace();
    for (uint32_t trial = 0; trial < plan().trials().size(); ++trial) {
      screen({trial, trial + 1}, usual_room());
      clock_->settle(measurements);
    }
    clock_.reset();
    measure_baseline(measurements);
    return measurements;
  }

 private:
  void load(std::span<const std::byte> samples, std::span<const float> weights) override {
    samples_.upload(samples, stream_.get());
    for (TrialWorkspace& work : workspaces_) work.whole_series_length = 0;
    fans_.upload(plan().fans(), stream_.get());
    weights_.upload(weights, stream_.get());
    if (plan().of_voltages() && phasors_.get() == nullptr)
      phasors_.upload(tones::tile_phasors(), stream_.get());
  }

  std::optional<tones::Screening> screen(TrialRange trials, uint32_t room) override {
    const int32_t first_stripe = plan().stripes_before(trials.first);
    const size_t stripes = plan().stripes_before(trials.end) - first_stripe;
    // The count of nominations follows the trace, so that one copy brings both back.
    float* trace = trace_.with_room(stripes + 1);
    zero_async(trace, stripes + 1, stream_.get());
    PathSumJob sums{.of_voltages = plan().of_voltages(),
                    .all_fans = fans_.get(),
                    .stripe_points = plan().stripe_points(),
                    .nominations = nominations_.with_room(room),
                    .count = reinterpret_cast<uint32_t*>(trace + stripes),
                    .room = room};
    mark({});
    const bool overlaps =
        plan().of_voltages() && plan().sample_bytes() <= kMostOverlappedBytes && !clock_;
    if (overlaps) workspaces_[1].follow(workspaces_[0]);
    for (uint32_t index = trials.first; index < trials.end; ++index) {
      const Trial& trial = plan().trials()[index];
      sums.most_drifts = most_drifts(plan(), trial);
      sums.points = trial.points;
      sums.least_nominated = trial.least_nominated;
      sums.trace = trace + trial.first_stripe - first_stripe;
      TrialWorkspace& work = workspaces_[overlaps ? index % 2 : 0];
      plan().of_voltages() ? launch_voltages(trial, sums, work) : launch_powers(trial, sums, work);
    }
    if (overlaps) workspaces_[0].follow(workspaces_[1]);
    std::vector<float> summary = download(trace, stripes + 1);
    const auto count = std::bit_cast<uint32_t>(summary.back());
    if (count > room) return std::nullopt;
    summary.pop_back();
    return tones::Screening{download(sums.nominations, count), std::move(summary)};
  }

  void launch_powers(const Trial& trial, PathSumJob sums, TrialWorkspace& work) {
    const tones::SmearFilter& filter = plan().filters()[trial.filter];
    const int32_t width = plane_width(trial);
    sums.planes = planes_for(trial, width, 1, work);
    make_power_plane({sums.planes, width, reinterpret_cast<const uint8_t*>(samples_.get()),
                      plan().bins(), weights_.get() + first_weight(trial), filter.reach,
                      filter.group_bins, filter.points_a_group},
                     work.stream.get());
    mark("Planes");
    launch_sums(sums, trial.first_fan, trial.fans, work);
  }

  void launch_voltages(const Trial& trial, PathSumJob sums, TrialWorkspace& work) {
    const TileView tiles = launch_tiles(trial, work);
    const int32_t width = tiles.tiles_a_row * tones::kTilePoints;
    const auto together = static_cast<int32_t>(std::bit_floor(
        std::clamp<size_t>(kPlaneValuesAtOnce / width / plan().rows(), 1, tones::kChirpsATrial)));
    sums.planes = planes_for(trial, width, together, work);
    for (int32_t done = 0; done < trial.fans; done += together) {
      const int32_t fans = std::min(together, trial.fans - done);
      const size_t table = tones::tile_phasors_for(
          plan().fans()[trial.first_fan + done].chirp_bins - trial.chirp_bins);
      make_voltage_planes(tiles, reinterpret_cast<const float2*>(phasors_.get() + table), fans,
                          sums.planes, work.stream.get());
      mark("Planes");
      launch_sums(sums, trial.first_fan + done, fans, work);
    }
  }

  TileView launch_tiles(const Trial& trial, TrialWorkspace& work) {
    const int32_t spectra = plan().rows() * plan().polarisations();
    const int32_t tiles_a_row = tones::tiles_a_row(trial);
    const TileView tiles{work.tiles.with_room(size_t{1} * spectra * tiles_a_row * tones::kTileBins),
                         tiles_a_row, plan().polarisations()};
    // With the bins in the middle, all trials of one length have the same series.
    CoarseJob job{.length = tones::PaddedSpectrum(plan(), trial).length};
    job.pad_bins = (job.length - plan().bins()) / 2;
    const int32_t together = std::clamp(kCoarseValuesAtOnce / job.length, 1, spectra);
    job.work = work.coarse.with_room(size_t{1} * together * job.length);
    float2* series = work.series.with_room(size_t{1} * together * job.length);
    const CufftPlan& fft =
        work.ffts.try_emplace({job.length, together}, CUFFT_C2C, job.length, together)
            .first->second;
    std::byte* fft_work = work.fft_work.with_room(fft.work_bytes());
    for (; job.first_spectrum < spectra; job.first_spectrum += together) {
      job.spectra = together;
      if (job.length != work.whole_series_length) {
        unpack_spectra(job, reinterpret_cast<const char2*>(samples_.get()), plan().bins(), spectra,
                       work.stream.get());
        fft.run(job.work, series, fft_work, work.stream.get());
        work.whole_series_length = together == spectra ? job.length : 0;
      }
      dechirp_series(series, job, trial.chirp_bins, work.stream.get());
      fft.run(job.work, job.work, fft_work, work.stream.get());
      job.spectra = std::min(together, spectra - job.first_spectrum);
      cut_tiles(job, tiles, trial.shear, work.stream.get());
      mark("Tiles");
    }
    return tiles;
  }

  void launch_sums(PathSumJob sums, int32_t first_fan, int32_t fans, TrialWorkspace& work) {
    sums.first_fan = first_fan;
    sums.fans = fans;
    sum_paths(sums, work.stream.get());
    mark("Path sums");
  }

  PlaneView planes_for(const Trial& trial, int32_t width, int32_t planes, TrialWorkspace& work) {
    const int32_t stride = (width / 32 + 1) * 32;
    const size_t values = size_t{1} * planes * plan().rows() * stride + kSumBlockValues;
    return {
        work.planes.with_room(values * (plan().of_voltages() ? sizeof(uint16_t) : sizeof(float))),
        stride, trial.shear};
  }

  template <class T>
  std::vector<T> download(const T* from, size_t count) {
    std::vector<T> values(count);
    if (count == 0) return values;
    // A copy to ordinary memory would spin until the kernels are done.
    record(done_, stream_.get());
    check(cudaEventSynchronize(done_.get()), "finish its work");
    check(cudaMemcpy(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost),
          "copy memory");
    return values;
  }

  void mark(std::string_view stage) {
    if (clock_) clock_->mark(stage, stream_.get());
  }

  void measure_baseline(Measurements& measurements) {
    constexpr size_t kTransforms = 1024;
    constexpr size_t kValues = kTransforms * tones::kTileBins;
    constexpr int kRuns = 50;
    const CufftPlan fft(CUFFT_C2C, tones::kTileBins, kTransforms);
    float2* values = workspaces_[0].coarse.with_room(2 * kValues);
    std::byte* work = workspaces_[0].fft_work.with_room(fft.work_bytes());
    const Event start = make_event(cudaEventDefault);
    const Event end = make_event(cudaEventDefault);
    for (int run = -kRuns; run < kRuns; ++run) {
      if (run == 0) record(start, stream_.get());
      plan().of_voltages() ? fft.run(values, values + kValues, work, stream_.get())
                           : copy_async(values + kValues, values, kValues, stream_.get());
    }
    record(end, stream_.get());
    measurements.baseline_name = plan().of_voltages() ? "cuFFT alone" : "Copying alone";
    measurements.baseline_seconds =
        seconds_between(start, end) / kRuns *
        (plan().of_voltages() ? tile_transforms(plan()) / kTransforms
                              : summed_bytes(plan()) / (kValues * sizeof(float2)));
  }

  std::array<TrialWorkspace, 2> workspaces_;
  const Stream& stream_ = workspaces_[0].stream;
  Event done_ = make_event();
  std::optional<StageClock> clock_;
  GrowingArray<std::byte> samples_;
  GrowingArray<tones::Fan> fans_;
  GrowingArray<float> weights_;
  GrowingArray<std::complex<float>> phasors_;
  GrowingArray<float> trace_;
  GrowingArray<Nomination> nominations_;
};

}  // namespace
}  // namespace cuda

cuda::ScreenerFactory tones_cuda() {
  return {tones::kAnalysisName,
          [](const cuda::ScreenerOptions& options,
             const cuda::BlockLimits&) -> std::unique_ptr<Screener> {
            return std::make_unique<cuda::ToneScreener>(options);
          }};
}

}  // namespace chirpgrid
