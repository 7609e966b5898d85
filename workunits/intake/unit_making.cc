#include "workunits/intake/unit_making.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace chirpgrid {
namespace {

class MaskCounter : public StreamReader {
 public:
  MaskCounter(std::unique_ptr<StreamReader> reader, int64_t& masked_samples)
      : reader_(std::move(reader)), masked_samples_(masked_samples) {}

  SampleBlock next() override {
    SampleBlock block = reader_->next();
    for (const SampleRange& range : block.masked) masked_samples_ += range.count;
    return block;
  }

 private:
  std::unique_ptr<StreamReader> reader_;
  int64_t& masked_samples_;
};

bool are_same_bands(const StreamLayout& a, const StreamLayout& b) {
  const auto geometry = [](const StreamLayout& one) {
    return std::tie(one.selected.low_hz, one.selected.high_hz, one.channels, one.decimation,
                    one.first_channel, one.bands, one.frames, one.unit_samples, one.slots);
  };
  return geometry(a) == geometry(b);
}

// One reading of a stream.
struct StreamPass {
  const StreamLayout* bands = nullptr;
  std::vector<size_t> parts;  // Those that ask for the bands.
};

std::vector<StreamPass> passes_over(const SearchPlan& plan, size_t stream) {
  std::vector<StreamPass> passes;
  for (size_t i = 0; i < plan.parts.size(); ++i) {
    const std::vector<StreamLayout>& layouts = plan.parts[i].bands;
    if (layouts.empty() || layouts[stream].units() == 0) continue;
    const auto shared = std::ranges::find_if(passes, [&](const StreamPass& pass) {
      return are_same_bands(*pass.bands, layouts[stream]);
    });
    (shared == passes.end() ? passes.emplace_back(StreamPass{&layouts[stream], {}}) : *shared)
        .parts.push_back(i);
  }
  return passes;
}

// It is 0 unless the part's units of that stream are sources.
int bands_a_recipe_of(const SearchPlan& plan, size_t part, size_t stream) {
  if (!plan.parts[part].units_are_bands) return 0;
  for (const StreamPass& pass : passes_over(plan, stream)) {
    if (std::ranges::count(pass.parts, part) == 0) continue;
    for (const size_t other : pass.parts) {
      if (const int bands = plan.parts[other].streams[stream].bands_a_recipe) return bands;
    }
  }
  return 0;
}

// Progress counts the bands that are split, and the units of makers that read for themselves.
int64_t steps_to_end(const SearchPart& part, size_t stream) {
  return part.bands.empty() ? part.streams[stream].units : 0;
}

int64_t steps_before(const SearchPlan& plan, size_t end_stream) {
  int64_t steps = 0;
  for (size_t stream = 0; stream < end_stream; ++stream) {
    for (const StreamPass& pass : passes_over(plan, stream)) steps += pass.bands->units();
    for (const SearchPart& part : plan.parts) steps += steps_to_end(part, stream);
  }
  return steps;
}

// Whether so many streams can be done without the next.
bool ends_a_group(const RecordingDescription& recording, size_t streams) {
  return recording.polarisations == 1 || streams == 0 || streams == recording.streams.size() ||
         recording.streams[streams].channel != recording.streams[streams - 1].channel;
}

// A cost takes a plan to find, and most units differ from the last only in where they lie.
class CostCache {
 public:
  const UnitCost& cost_of(const Analysis& analysis, v1::Unit& unit) {
    std::string data = std::exchange(*unit.mutable_samples()->mutable_data(), {});
    v1::Unit anywhere = unit;
    anywhere.mutable_band()->clear_base_frequency_hz();
    anywhere.mutable_band()->clear_center_frequency_hz();
    if (std::string settings = anywhere.SerializeAsString(); settings != settings_) {
      cost_ = analysis.cost(unit);
      settings_ = std::move(settings);
    }
    unit.mutable_samples()->set_data(std::move(data));
    return cost_;
  }

 private:
  std::string settings_;
  UnitCost cost_;
};

class PlanRunner {
 public:
  PlanRunner(Recording& recording, const UnitOrder& order)
      : recording_(recording),
        description_(recording.description()),
        order_(order),
        plan_(order.plan),
        options_(order.options),
        all_steps_(steps_before(plan_, plan_.ranges.size())),
        steps_done_(steps_before(plan_, order.first_stream)),
        states_(plan_.parts.size()) {
    options_.on_progress = [this](double share) { report_progress(share); };
    for (size_t i = 0; i < states_.size(); ++i) {
      states_[i].is_summed.resize(plan_.ranges.size());
      for (const StreamSplit& stream : plan_.parts[i].streams) {
        if (stream.summed_into) states_[i].is_summed.at(*stream.summed_into) = true;
      }
      states_[i].maker = plan_.parts[i].start(
          recording, options_,
          [this, i](size_t stream, SplitUnit made) { hand_on(i, stream, std::move(made)); });
    }
  }

  // Returns the number of samples that were masked.
  int64_t run_stream(size_t stream) {
    int64_t masked_samples = 0;
    for (const StreamPass& pass : passes_over(plan_, stream)) {
      masked_samples = 0;  // Each pass meets the same ones.
      MaskCounter reader(recording_.read(stream, plan_.ranges[stream]), masked_samples);
      begin_steps(pass.bands->units());
      split_stream(reader, *pass.bands, options_, [&](const SplitUnit& band) {
        for (const size_t part : pass.parts) states_[part].maker->take_band(stream, band);
      });
    }
    for (size_t i = 0; i < states_.size(); ++i) {
      begin_steps(steps_to_end(plan_.parts[i], stream));
      states_[i].maker->end_stream(stream);
    }
    return masked_samples;
  }

 private:
  struct PartState {
    std::vector<bool> is_summed;  // For each stream, whether its units hold other polarisations.
    CostCache costs;
    std::unique_ptr<UnitMaker> maker;
  };

  void begin_steps(int64_t steps) { steps_done_ += std::exchange(steps_under_way_, steps); }

  void report_progress(double share) const {
    if (!order_.options.on_progress) return;
    order_.options.on_progress(
        (static_cast<double>(steps_done_) + share * static_cast<double>(steps_under_way_)) /
        static_cast<double>(all_steps_));
  }

  [[nodiscard]] std::string name_of(size_t part, size_t stream, const UnitPlace& place) const {
    const Stream& own = description_.streams[stream];
    std::string name = order_.facts.name;
    if (description_.channels > 1) name += fmt::format(".c{}", own.channel);
    if (description_.polarisations > 1 && !own.holds_spectra && !states_[part].is_summed[stream])
      name += fmt::format(".p{}", own.polarisation);
    if (description_.streams.back().segment > 0) name += fmt::format(".s{}", own.segment);
    if (part > 0) name += fmt::format(".{}", plan_.parts[part].analysis->name());
    return fmt::format("{}.{}.{}", name, place.slot, place.band);
  }

  void set_date_and_pointing(const UnitPlace& place, v1::Unit& unit) const {
    if (description_.start)
      unit.set_start_julian_date(julian_date(*description_.start) + place.start_s / 86400);
    const RecordingFacts& facts = order_.facts;
    if (!facts.right_ascension_hours || !facts.declination_degrees) return;
    v1::Pointing& pointing = *unit.add_pointings();
    pointing.set_julian_date(unit.start_julian_date());
    pointing.set_right_ascension_hours(*facts.right_ascension_hours);
    pointing.set_declination_degrees(*facts.declination_degrees);
  }

  void hand_on(size_t part, size_t stream, SplitUnit made) {
    const UnitCost cost = states_[part].costs.cost_of(*plan_.parts[part].analysis, made.unit);
    made.unit.set_name(name_of(part, stream, made.place));
    set_date_and_pointing(made.place, made.unit);
    order_.on_unit({std::move(made), stream, &plan_.parts[part], cost,
                    bands_a_recipe_of(plan_, part, stream)});
  }

  Recording& recording_;
  const RecordingDescription& description_;
  const UnitOrder& order_;
  const SearchPlan& plan_;
  SplitOptions options_;
  int64_t all_steps_;
  int64_t steps_done_;
  int64_t steps_under_way_ = 0;
  std::vector<PartState> states_;  // Last, so that the makers end before the rest goes.
};

}  // namespace

int64_t make_units(Recording& recording, const UnitOrder& order) {
  const RecordingDescription& description = recording.description();
  PlanRunner runner(recording, order);
  int64_t masked_samples = 0;
  for (size_t stream = order.first_stream; stream < description.streams.size(); ++stream) {
    masked_samples += runner.run_stream(stream);
    if (!ends_a_group(description, stream + 1)) continue;
    order.on_streams_done(stream + 1);
    if (order.only_first_group) break;
  }
  return masked_samples;
}

size_t stream_to_resume_at(const RecordingDescription& recording, size_t streams_done) {
  size_t stream = std::min(streams_done, recording.streams.size());
  while (!ends_a_group(recording, stream)) --stream;
  return stream;
}

std::string masked_samples_warning(int64_t samples) {
  return fmt::format("warning: {} samples are masked: NaN, all zero or lost", samples);
}

}  // namespace chirpgrid
