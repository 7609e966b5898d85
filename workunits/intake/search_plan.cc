#include "workunits/intake/search_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "workunits/input_error.h"

namespace chirpgrid::server {
namespace {

SampleRange selected_samples(const Stream& stream, const Selection& selection) {
  const auto sample_at = [&](double time_s) {
    return std::llround(std::clamp((time_s - stream.start_s) * stream.sample_rate_hz, 0.0,
                                   static_cast<double>(stream.samples)));
  };
  const int64_t first = selection.from_s ? sample_at(*selection.from_s) : 0;
  const int64_t end = selection.to_s ? sample_at(*selection.to_s) : stream.samples;
  return {first, std::max<int64_t>(end - first, 0)};
}

std::string why_no_units(const RecordingDescription& recording, const SearchPlan& plan) {
  if (recording.samples == 0) return "it holds no samples to search";
  if (std::ranges::all_of(plan.ranges, [](const SampleRange& range) { return range.count == 0; })) {
    return fmt::format("it lasts {:g} s, and has no samples in the chosen range of time",
                       recording.duration_s());
  }
  const auto is_outside = [](const StreamLayout& layout) {
    return layout.selected.low_hz >= layout.selected.high_hz;
  };
  if (std::ranges::all_of(plan.layout.streams, is_outside)) {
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

}  // namespace

SearchPlan plan_search(const RecordingDescription& recording, const SearchSettings& settings,
                       const Selection& selection) {
  SearchPlan plan{settings, selection, {}, {}};
  std::vector<Stream> streams = recording.streams;
  for (Stream& stream : streams) {
    const SampleRange range = plan.ranges.emplace_back(selected_samples(stream, selection));
    stream.start_s += static_cast<double>(range.first) / stream.sample_rate_hz;
    stream.samples = range.count;
  }
  const FrequencyRange all;
  plan.layout =
      lay_out(streams, settings,
              {selection.low_hz.value_or(all.low_hz), selection.high_hz.value_or(all.high_hz)});
  if (plan.layout.units == 0) throw InputError(why_no_units(recording, plan));
  return plan;
}

}  // namespace chirpgrid::server
