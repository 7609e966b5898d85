// SigMF metadata, with an annotation for each signal.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/version.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/sigmf_fields.h"
#include "workunits/signals/exports/signal_fields.h"
#include "workunits/signals/frames/doppler.h"

namespace chirpgrid {
namespace {

// The file holds no samples for the time between two segments.
int64_t sample_at(const std::vector<Stream>& segments, double time_s) {
  int64_t sample = 0;
  for (const Stream& segment : segments) {
    const int64_t into = std::llround((time_s - segment.start_s) * segment.sample_rate_hz);
    sample += std::clamp<int64_t>(into, 0, segment.samples);
  }
  return sample;
}

Json sigmf_captures(const RecordingFacts& recording, const std::vector<Stream>& segments) {
  Json captures = Json::array();
  for (const Stream& segment : segments) {
    Json capture{
        {"core:sample_start", recording.first_sample_index + sample_at(segments, segment.start_s)}};
    if (recording.center_frequency_hz) capture["core:frequency"] = segment.center_frequency_hz;
    if (recording.start) {
      capture["core:datetime"] = utc_json(recording.start, segment.start_s);
    }
    captures.push_back(capture);
  }
  return captures;
}

}  // namespace

Json sigmf_global(double sample_rate_hz) {
  const Json extension{{"name", "chirpgrid"}, {"version", "1.0.0"}, {"optional", true}};
  return {{"core:datatype", "cf32_le"},
          {"core:version", "1.2.5"},
          {"core:sample_rate", sample_rate_hz},
          {"core:extensions", Json::array({extension})}};
}

Json sigmf_annotation(const SignalRow& row, const std::vector<Stream>& segments,
                      int64_t first_sample_index) {
  const Signal& signal = row.signal;
  const int64_t first = sample_at(segments, signal.first_s);
  Json annotation{
      {"core:sample_start", first_sample_index + first},
      {"core:sample_count", std::max<int64_t>(sample_at(segments, signal.last_s) - first, 1)},
      {"core:freq_lower_edge", signal.low_hz},
      {"core:freq_upper_edge", signal.high_hz},
      {"core:label", fmt::format("{} {}", detection_type_name(signal.type), number(row.id))},
      {"core:comment", fmt::format("{:.2f} Hz ({}) at {:.3f} s, drift {:+.3f} Hz/s, power {:.1f}",
                                   signal.frequency_hz, frame_name(row.is_barycentric),
                                   signal.time_s, signal.drift_hz_per_s, signal.power)},
      {"core:generator", fmt::format("Chirpgrid {}", version())}};
  const Json fields = signal_json(row);
  for (const std::string key : {"id",
                                "type",
                                "frequency_hz",
                                "time_s",
                                "drift_hz_per_s",
                                "power",
                                "period_s",
                                "delay_s",
                                "noise_chance",
                                "flags",
                                "cn0_db_hz",
                                "polarisation",
                                "image_of_id",
                                "off_target_recording_id",
                                "cadence",
                                "label",
                                "note",
                                "barycentric_frequency_hz",
                                "barycentric_drift_hz_per_s",
                                "earth_drift_hz_per_s"}) {
    if (!fields[key].is_null()) annotation["chirpgrid:" + key] = fields[key];
  }
  return annotation;
}

void export_sigmf(const SignalExport& job, const std::vector<Stream>& segments) {
  const RecordingFacts recording = job.catalogue.recording(job.query.recording.value());
  std::vector<SignalRow> rows = list_signals(job.catalogue, job.query);
  // SigMF wants them in the order of their first samples.
  std::ranges::stable_sort(rows, {}, [](const SignalRow& row) { return row.signal.first_s; });
  Json annotations = Json::array();
  for (const SignalRow& row : rows) {
    annotations.push_back(sigmf_annotation(row, segments, recording.first_sample_index));
  }
  Json searches = Json::array();
  for (const SearchCoverage& search : job.work.searches)
    searches.push_back(search_row_json(search));
  Json global = sigmf_global(recording.sample_rate_hz);
  global["core:metadata_only"] = true;
  global["core:description"] = fmt::format("Signals found in {}. {}", recording.name,
                                           fmt::join(heading_lines(job.work), " "));
  global["chirpgrid:searches"] = searches;
  if (recording.first_sample_index > 0) global["core:offset"] = recording.first_sample_index;
  fmt::print(job.out, "{}\n",
             dump_json({{"global", global},
                        {"captures", sigmf_captures(recording, segments)},
                        {"annotations", annotations}},
                       2));
}

}  // namespace chirpgrid
