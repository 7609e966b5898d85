// The tone search inside the OpenCL worker. One queue runs each trial's planes and then their sums.

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "gpu/opencl/long_fft.h"
#include "gpu/opencl/screeners.h"
#include "gpu/tones/baseline.h"
#include "gpu/tones/opencl/jobs.h"
#include "gpu/tones/trial_screener.h"

namespace chirpgrid {
namespace opencl {
namespace {

using tones::Trial;
using tones::TrialRange;

constexpr uint32_t kTileItems = tones::kTileBins / kItemPoints;

// The kernels have these too.
static_assert(tones::kTileBins == 1024 && sizeof(tones::Fan) == 5 * sizeof(cl_int) &&
              sizeof(tones::Nomination) == 4 * sizeof(cl_int));

ProgramSource tone_program(const char* file) {
  return {std::string("gpu/tones/opencl/") + file,
          "-DCELL_POINTS=" + std::to_string(tones::kCellPoints) +
              " -DCELL_DRIFTS=" + std::to_string(tones::kCellDrifts) +
              " -DPOWER_MEAN=" + std::to_string(tones::kPowerMean) +
              " -DTILE_GUARD_BINS=" + std::to_string(tones::kTileGuardBins)};
}

class ToneScreener final : public tones::TrialScreener {
 public:
  ToneScreener(Device& device, const ScreenerOptions& options)
      : TrialScreener(options.most_nominations),
        device_(device),
        workspace_bytes_(options.workspace_bytes) {}

  Measurements measure() override {
    Measurements measurements;
    measurements.device_memory_bytes = device_.buffer_bytes();
    for (uint32_t trial = 0; trial < plan().trials().size(); ++trial) {
      queue_.time_stages([&] { queue_trials({trial, trial + 1}, usual_room()); }, measurements);
    }
    measurements.baseline_name = plan().of_voltages() ? "Plain FFTs alone" : "Copying alone";
    measurements.baseline_seconds =
        plan().of_voltages() ? fft_.seconds_a_point(std::countr_zero(unsigned{tones::kTileBins})) *
                                   tones::kTileBins * tile_transforms(plan())
                             : seconds_a_copied_byte() * summed_bytes(plan());
    return measurements;
  }

 private:
  void load(std::span<const std::byte> samples, std::span<const float> weights) override {
    queue_.write(samples_, samples);
    queue_.write<tones::Fan>(fans_, plan().fans());
    queue_.write(weights_, weights);
    if (plan().of_voltages() && phasors_.handle() == nullptr) {
      queue_.write<std::complex<float>>(phasors_, tones::tile_phasors());
    }
  }

  std::optional<tones::Screening> screen(TrialRange trials, uint32_t room) override {
    queue_.run_paced(plan().operations(trials), [&] { queue_trials(trials, room); });
    std::vector<float> trace = queue_.read<float>(trace_, stripes_of(trials) + 1);
    const auto count = std::bit_cast<uint32_t>(trace.back());
    if (count > room) return std::nullopt;
    trace.pop_back();
    return tones::Screening{queue_.read<tones::Nomination>(nominations_, count), std::move(trace)};
  }

  [[nodiscard]] uint32_t stripes_of(TrialRange trials) const {
    return plan().stripes_before(trials.end) - plan().stripes_before(trials.first);
  }

  void queue_trials(TrialRange trials, uint32_t room) {
    queue_.zero<float>(trace_, stripes_of(trials) + 1);
    queue_.reserve<tones::Nomination>(nominations_, room);
    for (uint32_t index = trials.first; index < trials.end; ++index) {
      const Trial& trial = plan().trials()[index];
      PathSumJob sums{};
      sums.drift_cells = divide_up(most_drifts(plan(), trial), tones::kCellDrifts);
      sums.points = trial.points;
      sums.stripe_points = plan().stripe_points();
      sums.first_stripe = trial.first_stripe - plan().stripes_before(trials.first);
      sums.count_index = stripes_of(trials);
      sums.room = room;
      sums.least_nominated = trial.least_nominated;
      plan().of_voltages() ? queue_voltages(trial, sums) : queue_powers(trial, sums);
      queue_.flush();
    }
  }

  void queue_powers(const Trial& trial, PathSumJob sums) {
    const tones::SmearFilter& filter = plan().filters()[trial.filter];
    const PowerPlaneJob job{plane_width(trial), plan().bins(),     first_weight(trial),
                            filter.reach,       filter.group_bins, filter.points_a_group};
    const PlaneShape plane = reserve_planes(trial, job.width, 1);
    queue_.launch(power_plane_, {divide_up(job.width, kSumGroupPoints) * plane.rows}, plane, job,
                  samples_, weights_, planes_,
                  LocalBytes{sizeof(float) * (kSumGroupPoints + 2 * job.reach)});
    queue_sums(trial, plane, sums, 0, trial.fans);
  }

  void queue_voltages(const Trial& trial, PathSumJob sums) {
    const TileLayout layout{static_cast<uint32_t>(tiles_a_row(trial)),
                            static_cast<uint32_t>(plan().polarisations())};
    const size_t width = size_t{layout.tiles_a_row} * tones::kTilePoints;
    const size_t most =
        std::max<size_t>(workspace_bytes_ / 4 / sizeof(float) / width / plan().rows(), 1);
    const uint32_t together = divide_up(trial.fans, divide_up(trial.fans, most));
    const PlaneShape plane = reserve_planes(trial, width, together);
    sums.plane_values = plane.rows * plane.stride;
    queue_tiles(trial, plane, layout);
    for (uint32_t done = 0; done < static_cast<uint32_t>(trial.fans); done += together) {
      const uint32_t fans = std::min(together, trial.fans - done);
      const cl_uint first_phasor = tones::tile_phasors_for(
          plan().fans()[trial.first_fan + done].chirp_bins - trial.chirp_bins);
      const size_t items = size_t{2} * fans * layout.tiles_a_row * plane.rows * kTileItems;
      const Grid grid{divide_up(items, kGroupItems), trial.operations * fans / trial.fans};
      for (cl_uint polarisation = 0; polarisation < layout.polarisations; ++polarisation) {
        queue_.launch(voltage_planes_, grid, plane, layout, polarisation, fans, tiles_, phasors_,
                      first_phasor, planes_);
      }
      queue_sums(trial, plane, sums, done, fans);
    }
  }

  void queue_tiles(const Trial& trial, PlaneShape plane, TileLayout layout) {
    const uint32_t spectra = plane.rows * layout.polarisations;
    queue_.reserve<cl_float2>(tiles_, size_t{spectra} * layout.tiles_a_row * tones::kTileBins);
    const tones::PaddedSpectrum padded(plan(), trial);
    const float scale = 1 / (std::sqrt(tones::kVoltageNoise) * static_cast<float>(padded.length) *
                             tones::kTileBins);
    const uint32_t together =
        std::max<size_t>(workspace_bytes_ / 8 / sizeof(cl_float2) / padded.length, 1);
    CoarseJob job{static_cast<uint32_t>(std::countr_zero<uint32_t>(padded.length)), padded.pad_bins,
                  0, 0};
    for (; job.first_spectrum < spectra; job.first_spectrum += together) {
      job.spectra = std::min(together, spectra - job.first_spectrum);
      const size_t values =
          divide_up(size_t{job.spectra} * padded.length, kBlockPoints) * kBlockPoints;
      queue_.reserve<cl_float2>(bins_, values);
      queue_.reserve<cl_float2>(series_, values);
      queue_.launch(unpack_, {values / kGroupItems}, job, samples_, plan().bins(), scale, bins_);
      fft_.run(bins_, series_, job.length_bits, values);
      queue_.launch(dechirp_, {values / kGroupItems}, job, trial.chirp_bins, series_);
      fft_.run(series_, bins_, job.length_bits, values);
      queue_.launch(cut_,
                    {divide_up(size_t{job.spectra} * layout.tiles_a_row * kTileItems, kGroupItems)},
                    job, plane, layout, bins_, tiles_);
    }
  }

  // For so many of the trial's fans.
  void queue_sums(const Trial& trial, PlaneShape plane, PathSumJob sums, uint32_t first,
                  uint32_t fans) {
    sums.first_fan = trial.first_fan + first;
    sums.fans = fans;
    const Grid grid{divide_up(sums.points, kSumGroupPoints) * sums.drift_cells * fans,
                    trial.operations * fans / trial.fans};
    queue_.launch(sums_, grid, plane, sums, fans_, planes_, trace_, nominations_);
  }

  PlaneShape reserve_planes(const Trial& trial, size_t width, size_t planes) {
    const uint32_t stride = (width / 32 + 1) * 32;
    queue_.reserve<float>(planes_, planes * plan().rows() * stride + kSumGroupPoints);
    return {trial.shear.sweep, trial.shear.wander, trial.shear.rows, stride};
  }

  double seconds_a_copied_byte() {
    constexpr size_t kBytes = 8 << 20;
    queue_.zero<std::byte>(bins_, kBytes);
    queue_.reserve<std::byte>(series_, kBytes);
    return queue_.least_seconds([&] { queue_.copy(bins_, series_, kBytes); }) / kBytes;
  }

  Device& device_;
  size_t workspace_bytes_;
  Queue queue_{device_};
  LongFft fft_{queue_};
  Kernel unpack_{device_, tone_program("voltage_planes.cl"), "unpack_spectra", "Tiles"};
  Kernel dechirp_{device_, tone_program("voltage_planes.cl"), "dechirp_series", "Tiles"};
  Kernel cut_{device_, tone_program("voltage_planes.cl"), "cut_tiles", "Tiles"};
  Kernel voltage_planes_{device_, tone_program("voltage_planes.cl"), "make_voltage_planes",
                         "Planes"};
  Kernel power_plane_{device_, tone_program("power_plane.cl"), "make_power_plane", "Planes"};
  Kernel sums_{device_, tone_program("path_sums.cl"), "sum_paths", "Path sums"};
  Buffer samples_{device_};
  Buffer fans_{device_};
  Buffer weights_{device_};
  Buffer phasors_{device_};
  Buffer bins_{device_};
  Buffer series_{device_};
  Buffer tiles_{device_};
  Buffer planes_{device_};
  Buffer trace_{device_};
  Buffer nominations_{device_};
};

}  // namespace
}  // namespace opencl

opencl::ScreenerFactory tones_opencl() {
  return {tones::kAnalysisName,
          [](opencl::Device& device,
             const opencl::ScreenerOptions& options) -> std::unique_ptr<Screener> {
            return std::make_unique<opencl::ToneScreener>(device, options);
          }};
}

}  // namespace chirpgrid
