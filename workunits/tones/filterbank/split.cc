#include "workunits/tones/filterbank/split.h"

#include <fmt/format.h>

#include "common/environment.h"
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

class FilterbankMaker final : public UnitMaker {
 public:
  FilterbankMaker(const SpectraSource& source, const SpectraLayout& layout,
                  const SplitOptions& options, StreamUnitSink sink)
      : source_(source), layout_(layout), options_(options), sink_(std::move(sink)) {}

  void end_stream(size_t stream) override {
    struct Work {
      filterbank::Window window;
      SplitUnit made;
    };
    if (layout_.units() == 0) return;
    OrderedJobs<Work> jobs(job_count());
    for (int64_t unit = 0; unit < layout_.units(); ++unit) {
      jobs.start([](Work&) {},
                 [this, unit](Work& work) {
                   work.made = make_unit(source_, layout_, layout_.cut(unit), work.window);
                 },
                 [this, unit, stream](Work& work) {
                   sink_(stream, std::move(work.made));
                   if (!options_.on_progress) return;
                   options_.on_progress(static_cast<double>(unit + 1) /
                                        static_cast<double>(layout_.units()));
                 });
    }
    jobs.finish();
  }

 private:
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
};

std::string too_wide_warning(const SpectraLayout& layout, double duration_s) {
  return fmt::format(
      "its channels of {:.4g} Hz are too wide to show any drift: in {:.4g} s a tone at {:g} Hz/s "
      "moves "
      "only {:.3g} Hz. It is searched for steady tones",
      layout.shape().channel_hz, duration_s, layout.settings().max_drift_hz_per_s,
      layout.settings().max_drift_hz_per_s * duration_s);
}

}  // namespace

RecordingSplit split_filterbank(const SplitRequest& request, const Settings& settings) {
  const SpectraShape& shape = request.recording.description().spectra.value();
  const SpectraLayout layout(shape, request.streams.front(), request.range, settings);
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
  for (int64_t unit = 0; unit < split.units; ++unit) {
    const UnitCut cut = layout.cut(unit);
    split.size_bytes += cut.rows * cut.held.count;
  }
  split.operations = Plan(stream.typical_unit).operations() *
                     static_cast<double>(split.size_bytes) / stream.typical_unit.samples().count();
  const double sweep_hz = settings.max_drift_hz_per_s * stream.covered.duration_s;
  if (sweep_hz > 0 && sweep_hz < shape.channel_hz * kLeastTellingSweep) {
    split.warnings.push_back(too_wide_warning(layout, stream.covered.duration_s));
  }
  return split;
}

}  // namespace chirpgrid::tones
