#include "workunits/tones/filterbank/split.h"
#include "workunits/formats/packed_samples.h"

#include <fmt/format.h>

#include "common/environment.h"
#include "workunits/input_error.h"
#include "workunits/split/ordered_jobs.h"
#include "workunits/tones/filterbank/make_unit.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {
namespace {

using filterbank::SpectraLayout;
using filterbank::UnitCut;

// A power, its share of the cells and the levels, and its byte in the unit.
constexpr int64_t kWorkBytesAPower = 7;
// In channels. A drift that moves a tone less cannot be told from none.
constexpr double kLeastTellingSweep = 2;

// Whether a channel that holds the highest value throughout would stay under the threshold.
bool is_saturated(const SpectraLayout& layout) {
  const Plan plan(layout.blank_unit(layout.cut(0), layout.nominal_noise()));
  return plan.filters().front().highest_sum < plan.trials().front().threshold;
}

class FilterbankMaker final : public UnitMaker {
 public:
  FilterbankMaker(const SpectraSource& source, const SpectraLayout& layout,
                  const SplitOptions& options, StreamUnitSink sink)
      : source_(source),
        layout_(layout),
        options_(options),
        sink_(std::move(sink)),
        is_saturated_(layout.units() > 0 && is_saturated(layout)) {}

  void end_stream(size_t stream) override {
    struct Work {
      filterbank::Window window;
      std::optional<SplitUnit> made;
    };
    if (layout_.units() == 0) return;
    OrderedJobs<Work> jobs(job_count());
    for (int64_t unit = 0; unit < layout_.units(); ++unit) {
      if (!options_.is_wanted(layout_.cut(unit).place)) continue;
      jobs.start([](Work&) {},
                 [this, unit](Work& work) {
                   work.made = make_unit(source_, layout_, layout_.cut(unit), work.window);
                 },
                 [this, unit, stream](Work& work) {
                   if (work.made) hand_on(stream, std::move(*work.made));
                   if (!options_.on_progress) return;
                   options_.on_progress(static_cast<double>(unit + 1) /
                                        static_cast<double>(layout_.units()));
                 });
    }
    jobs.finish();
  }

 private:
  void hand_on(size_t stream, SplitUnit made) const {
    if (is_saturated_) made.cleaning.set_blinded_share(1);
    sink_(stream, std::move(made));
  }

  // One more than the threads, for the job that the calling thread is ending.
  [[nodiscard]] size_t job_count() const {
    const UnitCut cut = layout_.cut(layout_.bands() / 2);
    const int64_t threads = options_.threads > 0 ? options_.threads : std::min(usable_cores(), 16U);
    const int64_t fitting =
        options_.memory_bytes / (kWorkBytesAPower * cut.rows * cut.window.count);
    return std::clamp<int64_t>(fitting, 1, std::min(threads + 1, layout_.units()));
  }

  const SpectraSource& source_;
  SpectraLayout layout_;
  const SplitOptions& options_;
  StreamUnitSink sink_;
  bool is_saturated_;
};

std::string too_wide_warning(const SpectraLayout& layout, double duration_s) {
  return fmt::format(
      "its channels of {:.4g} Hz are too wide to show any drift: in {:.4g} s a tone at {:g} Hz/s "
      "moves "
      "only {:.3g} Hz. It is searched for steady tones",
      layout.shape().channel_hz, duration_s, layout.settings().max_drift_hz_per_s,
      layout.settings().max_drift_hz_per_s * duration_s);
}

std::string saturated_warning(const SpectraLayout& layout) {
  return fmt::format(
      "its {}-bit powers are too coarse for a sum of {} spectra: a tone that stays in one channel "
      "cannot pass the threshold, however strong it is. Only tones that spread over several can be "
      "found, so none of it counts as searched. It needs more bits or more spectra",
      layout.rounding().bits, layout.cut(0).spectra.count);
}

}  // namespace

RecordingSplit split_filterbank(const SplitRequest& request, const Settings& settings) {
  const RecordingDescription& description = request.recording.description();
  const SpectraShape& shape = description.spectra.value();
  if (shape.channels < filterbank::kLeastChannels) {
    throw InputError(fmt::format("it takes {} channels to measure the noise, and it has only {}",
                                 filterbank::kLeastChannels, shape.channels));
  }
  const SpectraLayout layout(
      shape, request.streams.front(), request.range, settings,
      filterbank::rounding_of(description.sample_type, description.polarisations));
  RecordingSplit split{.streams = {{.units = layout.units()}}, .units = layout.units()};
  split.start = [layout](Recording& recording, const SplitOptions& options, StreamUnitSink sink) {
    return std::make_unique<FilterbankMaker>(*recording.spectra(), layout, options,
                                             std::move(sink));
  };
  if (split.units == 0) return split;

  const UnitCut typical = layout.cut(layout.bands() / 2);
  const UnitPlace first = layout.cut(0).place;
  const UnitPlace last = layout.cut(split.units - 1).place;
  StreamSplit& stream = split.streams.front();
  stream.typical_unit = layout.blank_unit(typical, layout.nominal_noise());
  stream.covered = {.start_s = first.start_s,
                    .duration_s = last.start_s + last.duration_s - first.start_s,
                    .low_hz = first.usable.low_hz,
                    .high_hz = last.usable.high_hz};
  int64_t powers = 0;
  for (int64_t unit = 0; unit < split.units; ++unit) {
    const UnitCut cut = layout.cut(unit);
    powers += cut.rows * cut.held.count;
  }
  split.size_bytes = packed_noise_bytes(powers, kPowerSteps);
  split.operations = Plan(stream.typical_unit).operations() * static_cast<double>(powers) /
                     stream.typical_unit.samples().count();
  const double sweep_hz = settings.max_drift_hz_per_s * stream.covered.duration_s;
  if (sweep_hz > 0 && sweep_hz < shape.channel_hz * kLeastTellingSweep) {
    split.warnings.push_back(too_wide_warning(layout, stream.covered.duration_s));
  }
  if (is_saturated(layout)) split.warnings.push_back(saturated_warning(layout));
  return split;
}

}  // namespace chirpgrid::tones
