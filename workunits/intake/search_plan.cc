#include "workunits/intake/search_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/assert.h"
#include "common/text.h"
#include "workunits/analysis.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxRecordingNameBytes = 150;  // Its units' names add to it.
constexpr size_t kMaxSourceNameBytes = 256;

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

SampleRange selected_samples(const Stream& stream, const Selection& selection) {
  const auto sample_at = [&](double time_s) {
    return std::llround(std::clamp((time_s - stream.start_s) * stream.sample_rate_hz, 0.0,
                                   static_cast<double>(stream.samples)));
  };
  const int64_t first = selection.from_s ? sample_at(*selection.from_s) : 0;
  const int64_t end = selection.to_s ? sample_at(*selection.to_s) : stream.samples;
  return {first, std::max<int64_t>(end - first, 0)};
}

std::string why_no_units(const RecordingDescription& recording, const SearchPlan& plan,
                         FrequencyRange range) {
  if (recording.samples == 0) return "it holds no samples to search";
  if (std::ranges::all_of(plan.ranges, [](const SampleRange& one) { return one.count == 0; })) {
    return fmt::format("it lasts {:g} s, and has no samples in the chosen range of time",
                       recording.duration_s());
  }
  const auto is_outside = [&](const Stream& stream) {
    return range.low_hz >= stream.high_hz() || range.high_hz <= stream.low_hz();
  };
  if (std::ranges::all_of(recording.streams, is_outside)) {
    return fmt::format("it covers {} to {} Hz, and nothing of the chosen range of frequency",
                       std::ranges::min(recording.streams, {}, &Stream::low_hz).low_hz(),
                       std::ranges::max(recording.streams, {}, &Stream::high_hz).high_hz());
  }
  double longest_s = 0;
  for (size_t i = 0; i < plan.ranges.size(); ++i) {
    longest_s = std::max(
        longest_s, static_cast<double>(plan.ranges[i].count) / recording.streams[i].sample_rate_hz);
  }
  return fmt::format("its longest unbroken stretch, of {:g} s, is too short to search", longest_s);
}

Coverage planned_coverage(const SearchPlan& plan, const std::vector<Stream>& streams,
                          const ResultReader& reader) {
  CoverageSurvey survey;
  for (size_t i = 0; i < streams.size(); ++i) {
    const StreamSplit& split = plan.streams[i];
    survey.ask_for(static_cast<StreamId>(i), streams[i], plan.selection);
    if (split.units == 0) continue;
    survey.add(static_cast<StreamId>(i), {split.covered, split.typical_unit},
               reader.depth(split.typical_unit), CoverageSurvey::Progress::kWaiting);
  }
  return survey.coverage();
}

}  // namespace

std::vector<SearchPlan> plan_searches(const RecordingDescription& recording,
                                      const std::string& settings, const Selection& selection) {
  std::vector<SampleRange> ranges;
  std::vector<Stream> streams = recording.streams;
  for (Stream& stream : streams) {
    const SampleRange range = ranges.emplace_back(selected_samples(stream, selection));
    stream.start_s += static_cast<double>(range.first) / stream.sample_rate_hz;
    stream.samples = range.count;
  }
  const FrequencyRange all;
  const FrequencyRange band{selection.low_hz.value_or(all.low_hz),
                            selection.high_hz.value_or(all.high_hz)};
  std::vector<SearchPlan> plans;
  std::vector<std::string> left_out;
  std::string why_none = "no analysis can search a recording of this kind";
  for (const Analysis* analysis : all_analyses()) {
    const RecordingSplitter* splitter = analysis->splitter();
    if (splitter == nullptr || !splitter->can_search(recording)) continue;
    SearchPlan plan{splitter->plan_split(streams, settings, band),
                    splitter->complete_settings(settings),
                    selection,
                    ranges,
                    {}};
    if (plan.units == 0) {
      why_none = why_no_units(recording, plan, band);
      left_out.push_back(
          fmt::format("the analysis {} leaves it out: {}", analysis->name(), why_none));
      continue;
    }
    // A recording's searches are told apart by their settings.
    CHIRPGRID_ASSERT(std::ranges::count(plans, plan.settings, &SearchPlan::settings) == 0);
    plan.coverage = planned_coverage(plan, streams, analysis->result_reader());
    plans.push_back(std::move(plan));
  }
  if (plans.empty()) throw InputError(why_none);
  plans[0].warnings.insert(plans[0].warnings.end(), left_out.begin(), left_out.end());
  return plans;
}

RecordingFacts facts_of(const RecordingDescription& description) {
  RecordingFacts facts;
  facts.name = cleaned(description.name, kMaxRecordingNameBytes);
  facts.sample_rate_hz = description.sample_rate_hz;
  facts.center_frequency_hz = description.center_frequency_hz;
  if (description.start) facts.start = Time(description.start->time_since_epoch());
  facts.duration_s = description.duration_s();
  facts.source_name = cleaned(description.source_name, kMaxSourceNameBytes);
  facts.right_ascension_hours = description.right_ascension_hours;
  facts.declination_degrees = description.declination_degrees;
  facts.first_sample_index = description.first_sample_index;
  return facts;
}

void apply_labels(const RecordingLabels& labels, RecordingFacts& facts) {
  if (labels.source_name) facts.source_name = cleaned(*labels.source_name, kMaxSourceNameBytes);
  if (labels.right_ascension_hours) facts.right_ascension_hours = labels.right_ascension_hours;
  if (labels.declination_degrees) facts.declination_degrees = labels.declination_degrees;
  facts.off_target = labels.off_target.value_or(facts.off_target);
}

int64_t split_planned_stream(Recording& recording, const RecordingFacts& facts,
                             const SearchPlan& plan, size_t stream, SplitOptions options,
                             const UnitSink& sink) {
  const RecordingDescription& description = recording.description();
  const Stream& own = description.streams[stream];
  options.name = facts.name;
  if (description.channels > 1) options.name += fmt::format(".c{}", own.channel);
  if (description.polarisations > 1) options.name += fmt::format(".p{}", own.polarisation);
  if (description.streams.back().segment > 0) options.name += fmt::format(".s{}", own.segment);
  if (description.start) options.start_julian_date = julian_date(*description.start);
  if (facts.right_ascension_hours && facts.declination_degrees) {
    options.pointing.emplace().set_right_ascension_hours(*facts.right_ascension_hours);
    options.pointing->set_declination_degrees(*facts.declination_degrees);
  }
  int64_t masked_samples = 0;
  MaskCounter reader(recording.read(stream, plan.ranges[stream]), masked_samples);
  plan.streams[stream].run(reader, options, sink);
  return masked_samples;
}

std::string masked_samples_warning(int64_t samples) {
  return fmt::format("warning: {} samples are masked: NaN, all zero or lost", samples);
}

}  // namespace chirpgrid
