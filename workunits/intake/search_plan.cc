#include "workunits/intake/search_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/json.h"
#include "common/text.h"
#include "workunits/split/scratch_file.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxRecordingNameBytes = 150;  // Its units' names add to it.
constexpr size_t kMaxSourceNameBytes = 256;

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

Coverage planned_coverage(const SearchPlan& plan, const std::vector<Stream>& streams) {
  CoverageSurvey survey;
  for (size_t i = 0; i < streams.size(); ++i)
    survey.ask_for(static_cast<StreamId>(i), streams[i], plan.selection);
  for (const SearchPart& part : plan.parts) {
    for (size_t i = 0; i < streams.size(); ++i) {
      const StreamSplit& split = part.streams[i];
      if (split.units == 0) continue;
      survey.add(static_cast<StreamId>(i), {split.covered, split.typical_unit},
                 scope_of(split.typical_unit), CoverageSurvey::Progress::kWaiting);
    }
  }
  return survey.coverage();
}

struct AnalysisSearches {
  const Analysis* analysis = nullptr;
  int searches = 0;
};

std::vector<AnalysisSearches> analyses_for(const RecordingDescription& recording,
                                           const std::string& settings) {
  std::vector<AnalysisSearches> chosen;
  for (const Analysis* analysis : all_analyses()) {
    if (analysis->splitter() == nullptr) continue;
    const int searches = analysis->splitter()->searches_of(recording, settings);
    if (searches > 0) chosen.push_back({analysis, searches});
  }
  if (!chosen.empty()) return chosen;
  throw InputError(recording.spectra
                       ? "a filterbank can only be searched for spikes, which --searches leaves out"
                       : "no analysis can search a recording of this kind");
}

// An analysis that makes no units leaves its share of the false alarms to the others.
void plan_parts(std::vector<AnalysisSearches> chosen, SplitRequest request, SearchPlan& plan) {
  while (plan.parts.size() < chosen.size()) {
    double searches = 0;
    for (const AnalysisSearches& one : chosen) searches += one.searches;
    const auto next = chosen.begin() + std::ssize(plan.parts);
    request.false_alarm_share = next->searches / searches;
    SearchPart part{next->analysis->splitter()->plan_split(request), next->analysis};
    if (part.units > 0) {
      plan.parts.push_back(std::move(part));
      continue;
    }
    plan.warnings.insert(plan.warnings.end(), part.warnings.begin(), part.warnings.end());
    chosen.erase(next);
    plan.parts.clear();
  }
}

int64_t scratch_bytes_of_split(const SearchPart& part) {
  int64_t most = 0;
  for (const StreamLayout& layout : part.bands) {
    if (layout.units() > 0) most = std::max(most, Tiling(layout).scratch_bytes());
  }
  return most;
}

void add_up_parts(SearchPlan& plan) {
  int64_t split_scratch_bytes = 0;  // Each part has counted its own, but one runs at a time.
  for (const SearchPart& part : plan.parts) {
    plan.units += part.units;
    plan.size_bytes += part.size_bytes;
    plan.operations += part.operations;
    plan.warnings.insert(plan.warnings.end(), part.warnings.begin(), part.warnings.end());
    const int64_t of_split = scratch_bytes_of_split(part);
    split_scratch_bytes = std::max(split_scratch_bytes, of_split);
    plan.scratch_bytes += part.scratch_bytes - of_split;
  }
  plan.scratch_bytes += split_scratch_bytes;
}

}  // namespace

int64_t SearchPlan::units_of(size_t stream) const {
  int64_t count = 0;
  for (const SearchPart& part : parts) count += part.streams[stream].units;
  return count;
}

SearchPlan plan_search(const Recording& recording, const std::string& settings,
                       const Selection& selection) {
  const RecordingDescription& description = recording.description();
  SearchPlan plan;
  plan.selection = selection;
  std::vector<Stream> streams = description.streams;
  for (Stream& stream : streams) {
    const SampleRange range = plan.ranges.emplace_back(selected_samples(stream, selection));
    stream.start_s += static_cast<double>(range.first) / stream.sample_rate_hz;
    stream.samples = range.count;
  }
  const FrequencyRange all;
  const FrequencyRange band{selection.low_hz.value_or(all.low_hz),
                            selection.high_hz.value_or(all.high_hz)};
  const std::vector<AnalysisSearches> chosen = analyses_for(description, settings);
  Json complete = Json::object();
  for (const AnalysisSearches& one : chosen)
    complete.update(Json::parse(one.analysis->splitter()->complete_settings(settings)));
  plan.settings = complete.dump();
  plan_parts(chosen, {recording, streams, settings, band}, plan);
  if (plan.parts.empty()) throw InputError(why_no_units(description, plan, band));
  add_up_parts(plan);
  plan.coverage = planned_coverage(plan, streams);
  return plan;
}

UnitScope scope_of(const v1::Unit& settings) {
  const Analysis& analysis = analysis_of(settings);
  const ResultReader& reader = analysis.result_reader();
  return {std::ranges::find(all_analyses(), &analysis) - all_analyses().begin(),
          reader.depth(settings), reader.polarisations(settings)};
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
  facts.observatory = description.observatory;
  facts.is_barycentric = description.is_barycentric;
  facts.first_sample_index = description.first_sample_index;
  if (const std::optional<SpectraShape>& spectra = description.spectra) {
    facts.channel_step_hz = spectra->stored_falling ? -spectra->channel_hz : spectra->channel_hz;
    facts.spectrum_s = spectra->spectrum_s;
    facts.fine_channels = spectra->fine_channels;
  }
  return facts;
}

void apply_labels(const RecordingLabels& labels, RecordingFacts& facts) {
  if (labels.source_name) facts.source_name = cleaned(*labels.source_name, kMaxSourceNameBytes);
  if (labels.right_ascension_hours) facts.right_ascension_hours = labels.right_ascension_hours;
  if (labels.declination_degrees) facts.declination_degrees = labels.declination_degrees;
  if (labels.observatory) facts.observatory = labels.observatory;
  facts.off_target = labels.off_target.value_or(facts.off_target);
  facts.off_target_is_given |= labels.off_target.has_value();
  if (!labels.cadence) return;
  facts.cadence = cleaned(*labels.cadence, kMaxRecordingNameBytes);
  facts.cadence_is_given = true;
  // A role that was inferred belonged to the cadence that it leaves.
  facts.off_target &= facts.off_target_is_given;
}

}  // namespace chirpgrid
