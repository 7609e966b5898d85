// The tone search inside the CUDA worker. One stream runs each trial's planes and then their sums.

#include <algorithm>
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
#include "gpu/tones/wire.h"
#include "workunits/tones/plan/chirp.h"
#include "workunits/tones/plan/screening.h"

namespace chirpgrid {
namespace cuda {
namespace {

using tones::Nomination;
using tones::Trial;
using tones::TrialRange;

// Planes are made several at a time, so that a launch fills a large card. These stay in its cache.
constexpr size_t kPlaneValuesAtOnce = 6 << 20;
constexpr int32_t kCoarseValuesAtOnce = 2 << 20;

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

class ToneScreener final : public Screener {
 public:
  explicit ToneScreener(const ScreenerOptions& options) : usual_room_(options.most_nominations) {}

  void load_unit(const v1::Unit& settings, std::span<const std::byte> samples) override {
    const tones::Plan& plan = plan_.emplace(settings);
    if (samples.size() != plan.sample_bytes()) throw DeviceError("the samples do not fit the unit");
    samples_.upload(samples, stream_.get());
    fans_.upload(plan.fans(), stream_.get());
    std::vector<float> weights;
    first_weights_.clear();
    for (const tones::SmearFilter& filter : plan.filters()) {
      first_weights_.push_back(weights.size());
      for (const std::vector<float>& own : filter.weights)
        weights.insert(weights.end(), own.begin(), own.end());
    }
    weights_.upload(weights, stream_.get());
    if (plan.of_voltages() && phasors_.get() == nullptr)
      phasors_.upload(tones::tile_phasors(), stream_.get());
  }

  std::string answer(std::string_view request) override {
    const TrialRange trials = tones::values_of<TrialRange>(request).at(0);
    tones::Screening screening;
    if (!screen(trials, usual_room_, screening)) {
      // With room for every cell, one trial at a time.
      for (uint32_t index = trials.first; index < trials.end; ++index) {
        const Trial& trial = plan_->trials()[index];
        const auto cells =
            static_cast<uint32_t>(trial.fans * (most_drifts(trial) / tones::kCellDrifts + 1) *
                                  (trial.points / tones::kCellPoints + 1));
        screen({index, index + 1}, cells, screening);
      }
    }
    return tones::bytes_of<float>(screening.trace) +
           tones::bytes_of<Nomination>(screening.nominations);
  }

  Measurements measure() override {
    Measurements measurements;
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), "tell its free memory");
    measurements.device_memory_bytes = total_bytes - free_bytes;
    clock_.emplace();
    for (uint32_t trial = 0; trial < plan_->trials().size(); ++trial) {
      tones::Screening ignored;
      screen({trial, trial + 1}, usual_room_, ignored);
      clock_->settle(measurements);
    }
    clock_.reset();
    measure_baseline(measurements);
    return measurements;
  }

 private:
  // Says whether the nominations had room. If not, it adds nothing.
  bool screen(TrialRange trials, uint32_t room, tones::Screening& screening) {
    const int32_t first_stripe = plan_->stripes_before(trials.first);
    const size_t stripes = plan_->stripes_before(trials.end) - first_stripe;
    // The count of nominations follows the trace, so that one copy brings both back.
    float* trace = trace_.with_room(stripes + 1);
    zero_async(trace, stripes + 1, stream_.get());
    PathSumJob sums{.share_a_plane = !plan_->of_voltages(),
                    .all_fans = fans_.get(),
                    .stripe_points = plan_->stripe_points(),
                    .nominations = nominations_.with_room(room),
                    .count = reinterpret_cast<uint32_t*>(trace + stripes),
                    .room = room};
    mark({});
    for (uint32_t index = trials.first; index < trials.end; ++index) {
      const Trial& trial = plan_->trials()[index];
      sums.most_drifts = most_drifts(trial);
      sums.points = trial.points;
      sums.least_nominated = trial.least_nominated;
      sums.trace = trace + trial.first_stripe - first_stripe;
      plan_->of_voltages() ? launch_voltages(trial, sums) : launch_powers(trial, sums);
    }
    std::vector<float> summary = download(trace, stripes + 1);
    const auto count = std::bit_cast<uint32_t>(summary.back());
    if (count > room) return false;
    screening.trace.insert(screening.trace.end(), summary.begin(), summary.end() - 1);
    std::map<int32_t, std::vector<Nomination>> by_trial;
    for (const Nomination& one : download(sums.nominations, count))
      by_trial[plan_->fans().at(one.fan).trial].push_back(one);
    for (auto& [trial, own] : by_trial) {
      tones::keep_strongest(own);
      screening.nominations.insert(screening.nominations.end(), own.begin(), own.end());
    }
    return true;
  }

  void launch_powers(const Trial& trial, PathSumJob sums) {
    const tones::SmearFilter& filter = plan_->filters()[trial.filter];
    const int32_t width = trial.points + 2 * trial.shear.wander;
    sums.planes = planes_for(trial, width, 1);
    make_power_plane({sums.planes, width, reinterpret_cast<const uint8_t*>(samples_.get()),
                      plan_->bins(), weights_.get() + first_weights_[trial.filter], filter.reach,
                      filter.group_bins, filter.points_a_group},
                     stream_.get());
    mark("Planes");
    launch_sums(sums, trial.first_fan, trial.fans);
  }

  void launch_voltages(const Trial& trial, PathSumJob sums) {
    const TileView tiles = launch_tiles(trial);
    const int32_t width = tiles.tiles_a_row * tones::kTilePoints;
    const auto together = static_cast<int32_t>(
        std::clamp<size_t>(kPlaneValuesAtOnce / width / plan_->rows(), 1, tones::kChirpsATrial));
    sums.planes = planes_for(trial, width, together);
    for (int32_t done = 0; done < trial.fans; done += together) {
      const int32_t fans = std::min(together, trial.fans - done);
      const size_t table = tones::tile_phasors_for(
          plan_->fans()[trial.first_fan + done].chirp_bins - trial.chirp_bins);
      make_voltage_planes(tiles, reinterpret_cast<const float2*>(phasors_.get() + table), fans,
                          sums.planes, stream_.get());
      mark("Planes");
      launch_sums(sums, trial.first_fan + done, fans);
    }
  }

  TileView launch_tiles(const Trial& trial) {
    const int32_t spectra = plan_->rows() * plan_->polarisations();
    const int32_t tiles_a_row =
        (trial.points + 2 * trial.shear.wander - 1) / tones::kTilePoints + 1;
    const TileView tiles{tiles_.with_room(size_t{1} * spectra * tiles_a_row * tones::kTileBins),
                         tiles_a_row, plan_->polarisations()};
    // De-chirping moves power beyond the unit's bins, and it must not come round the other side.
    CoarseJob job{.pad_bins = tones::kTileGuardBins + tones::chirp_reach_bins(trial.chirp_bins)};
    job.length = static_cast<int32_t>(std::bit_ceil(2U * job.pad_bins + plan_->bins()));
    const int32_t together = std::clamp(kCoarseValuesAtOnce / job.length, 1, spectra);
    job.work = coarse_.with_room(size_t{1} * together * job.length);
    const CufftPlan& fft =
        ffts_.try_emplace({job.length, together}, CUFFT_C2C, job.length, together).first->second;
    std::byte* fft_work = fft_work_.with_room(fft.work_bytes());
    for (; job.first_spectrum < spectra; job.first_spectrum += together) {
      job.spectra = together;
      unpack_spectra(job, reinterpret_cast<const char2*>(samples_.get()), plan_->bins(), spectra,
                     stream_.get());
      fft.run(job.work, job.work, fft_work, stream_.get());
      dechirp_series(job, trial.chirp_bins, stream_.get());
      fft.run(job.work, job.work, fft_work, stream_.get());
      job.spectra = std::min(together, spectra - job.first_spectrum);
      cut_tiles(job, tiles, trial.shear, stream_.get());
      mark("Tiles");
    }
    return tiles;
  }

  void launch_sums(PathSumJob sums, int32_t first_fan, int32_t fans) {
    sums.first_fan = first_fan;
    sums.fans = fans;
    sum_paths(sums, stream_.get());
    mark("Path sums");
  }

  PlaneView planes_for(const Trial& trial, int32_t width, int32_t planes) {
    const int32_t stride = (width / 32 + 1) * 32;
    return {planes_.with_room(size_t{1} * planes * plan_->rows() * stride + kSumBlockPoints),
            stride, trial.shear};
  }

  [[nodiscard]] int32_t most_drifts(const Trial& trial) const {
    return std::ranges::max(plan_->fans_of(trial), {}, &tones::Fan::drifts).drifts;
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
    float2* values = coarse_.with_room(2 * kValues);
    std::byte* work = fft_work_.with_room(fft.work_bytes());
    const Event start = make_event(cudaEventDefault);
    const Event end = make_event(cudaEventDefault);
    for (int run = -kRuns; run < kRuns; ++run) {
      if (run == 0) record(start, stream_.get());
      plan_->of_voltages() ? fft.run(values, values + kValues, work, stream_.get())
                           : copy_async(values + kValues, values, kValues, stream_.get());
    }
    record(end, stream_.get());
    measurements.baseline_name = plan_->of_voltages() ? "cuFFT alone" : "Copying alone";
    measurements.baseline_seconds =
        seconds_between(start, end) / kRuns *
        (plan_->of_voltages() ? tile_transforms(*plan_) / kTransforms
                              : summed_bytes(*plan_) / (kValues * sizeof(float2)));
  }

  uint32_t usual_room_;
  Stream stream_ = make_stream();
  Event done_ = make_event();
  std::optional<tones::Plan> plan_;
  std::optional<StageClock> clock_;
  std::vector<size_t> first_weights_;  // Of each filter.
  std::map<std::pair<int32_t, int32_t>, CufftPlan> ffts_;
  GrowingArray<std::byte> samples_;
  GrowingArray<tones::Fan> fans_;
  GrowingArray<float> weights_;
  GrowingArray<std::complex<float>> phasors_;
  GrowingArray<float2> coarse_;
  GrowingArray<std::byte> fft_work_;
  GrowingArray<float2> tiles_;
  GrowingArray<float> planes_;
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
