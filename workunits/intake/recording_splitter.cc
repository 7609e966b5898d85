#include "workunits/intake/recording_splitter.h"

#include <utility>

#include "workunits/formats/packed_samples.h"

namespace chirpgrid {
namespace {

using SharedLayouts = std::shared_ptr<const std::vector<StreamLayout>>;

class BandUnitMaker final : public UnitMaker {
 public:
  BandUnitMaker(SharedLayouts layouts, StreamUnitSink sink)
      : layouts_(std::move(layouts)), sink_(std::move(sink)) {}

  // The band has the settings of whichever analysis asked for it first.
  void take_band(size_t stream, const SplitUnit& band) override {
    v1::Unit unit = layouts_->at(stream).blank_unit(band.place.band);
    unit.mutable_samples()->set_data(band.unit.samples().data());
    sink_(stream, {std::move(unit), band.place, band.cleaning, band.recorded});
  }

 private:
  SharedLayouts layouts_;
  StreamUnitSink sink_;
};

// A layout leaves no gaps between its bands, nor between its slots.
StreamSplit stream_split_of(const StreamLayout& layout) {
  if (layout.units() == 0) return {};
  const UnitPlace first = layout.place(0, 0);
  const UnitPlace last = layout.place(layout.bands - 1, layout.slots - 1);
  const double duration_s = last.start_s + last.duration_s - first.start_s;
  return {layout.units(),
          layout.blank_unit(0),
          {{}, first.start_s, duration_s, first.usable.low_hz, last.usable.high_hz}};
}

}  // namespace

RecordingSplit split_by_layout(const RecordingLayout& layout) {
  RecordingSplit split{.units = layout.units,
                       .size_bytes = packed_noise_bytes(layout.size_bytes, kUnitNoiseSteps),
                       .scratch_bytes = layout.scratch_bytes,
                       .operations = layout.operations,
                       .bands = layout.streams,
                       .units_are_bands = true};
  for (const StreamLayout& stream : layout.streams)
    split.streams.push_back(stream_split_of(stream));
  split.start = [layouts = std::make_shared<const std::vector<StreamLayout>>(layout.streams)](
                    Recording&, const SplitOptions&, StreamUnitSink sink) {
    return std::make_unique<BandUnitMaker>(layouts, std::move(sink));
  };
  return split;
}

}  // namespace chirpgrid
