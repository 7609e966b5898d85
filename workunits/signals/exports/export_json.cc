// The formats that are made of JSON values: JSON itself, CSV and SigMF.

#include <fmt/ranges.h>

#include "common/json.h"
#include "common/text.h"
#include "common/utc.h"
#include "common/version.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/row_fields.h"
#include "workunits/signals/exports/row_lines.h"
#include "workunits/signals/exports/signal_fields.h"
#include "workunits/signals/frames/doppler.h"
#include "workunits/signals/labels.h"

namespace chirpgrid {
namespace {

Json utc_text(Time start, double after_s) {
  const std::optional<UtcTime> time = utc_from_unix(start.time_since_epoch().count(), after_s);
  return time ? Json(format_utc(*time)) : Json();
}

Json flag_names(const SignalRow& row) {
  Json names = Json::array();
  for (const Flag flag : row.flags) names.push_back(flag_name(flag));
  return names;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json barycentric_field(const SignalRow& row, double Barycentric::*field) {
  return row.barycentric ? Json((*row.barycentric).*field) : Json();
}

// As in signal_json, new fields go at the end.
Json detection_json(const UnitDetection& row) {
  const v1::Detection& detection = row.detection;
  return {{"frequency_hz", detection.detection_frequency_hz()},
          {"drift_hz_per_s", detection.chirp_rate_hz_per_s()},
          {"time_s", detection.time_s()},
          {"power", detection.peak_power()},
          {"type", detection_type_name(detection.type())},
          {"fft_length", detection.fft_length()},
          {"period_s", detection.period_s()},
          {"delay_s", detection.delay_s()},
          {"project", row.project},
          {"unit", row.unit},
          {"signal_id", row.signal},
          {"recording", row.recording}};
}

// Quotes make a tab or a new line safe in CSV. Other controls would reach a terminal.
std::string printable_lines(std::string_view text) {
  std::string shown;
  for (size_t end = 0; (end = text.find_first_of("\t\n")) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    shown += printable(text.substr(0, end)) + text[end];
  }
  return shown + printable(text);
}

std::string csv_cell(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_array()) {
    std::vector<std::string> words;
    for (const Json& item : value)
      words.push_back(item.is_string() ? item.get<std::string>() : item.dump());
    return csv_cell(fmt::format("{}", fmt::join(words, " ")));
  }
  if (!value.is_string()) return value.dump();
  const std::string text = printable_lines(value.get_ref<const std::string&>());
  // A spreadsheet would run text that starts like a formula.
  const size_t first = text.find_first_not_of(' ');
  const bool like_formula =
      first != std::string::npos && text.find_first_of("=+-@\t\r\n", first) == first;
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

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
      capture["core:datetime"] = utc_text(*recording.start, segment.start_s);
    }
    captures.push_back(capture);
  }
  return captures;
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

}  // namespace

// New fields go at the end.
Json signal_json(const SignalRow& row) {
  const Signal& signal = row.signal;
  return Json::object_t{
      {"frequency_hz", signal.frequency_hz},
      {"drift_hz_per_s", signal.drift_hz_per_s},
      {"time_s", signal.time_s},
      {"power", signal.power},
      {"type", detection_type_name(signal.type)},
      {"fft_length", signal.fft_length},
      {"period_s", signal.period_s},
      {"delay_s", signal.delay_s},
      {"project", row.project},
      {"unit", row.unit},
      {"id", number(row.id)},
      {"flags", flag_names(row)},
      {"noise_chance", signal.noise_chance},
      {"frame", frame_name(row.is_barycentric)},
      {"frequency_is_offset", row.frequency_is_offset},
      {"time_utc", row.start ? utc_text(*row.start, signal.time_s) : Json()},
      {"frequency_error_hz", signal.frequency_error_hz},
      {"drift_error_hz_per_s", signal.drift_error_hz_per_s},
      {"resolution_hz", signal.resolution_hz},
      {"first_s", signal.first_s},
      {"last_s", signal.last_s},
      {"low_hz", signal.low_hz},
      {"high_hz", signal.high_hz},
      {"detections", signal.detections},
      {"recording", row.recording},
      {"recording_id", row.recording_id},
      {"source", row.source},
      {"right_ascension_hours", row.right_ascension_hours},
      {"declination_degrees", row.declination_degrees},
      {"cn0_db_hz", signal.cn0_hz > 0 ? Json(signal.cn0_db_hz()) : Json()},
      {"polarisation", row.polarisation},
      {"image_of_id", row.image_of},
      {"off_target_recording_id", row.off_target_recording},
      {"cadence", text_or_null(row.cadence)},
      {"label", row.label == Label::kNone ? Json() : Json(label_name(row.label))},
      {"note", text_or_null(row.note)},
      {"barycentric_frequency_hz", barycentric_field(row, &Barycentric::frequency_hz)},
      {"barycentric_drift_hz_per_s", barycentric_field(row, &Barycentric::drift_hz_per_s)},
      {"earth_drift_hz_per_s", barycentric_field(row, &Barycentric::earth_drift_hz_per_s)}};
}

std::string line_of_row(const Json& row, bool json) {
  if (json) return dump_json(row);
  std::string line;
  for (const Json& value : row) line.append(csv_cell(value)).push_back(',');
  line.pop_back();
  return line;
}

void print_stream(std::FILE* out, const Json& blank, bool json,
                  const std::function<void(const LineSink&)>& lines) {
  std::vector<std::string> names;
  for (const auto& column : blank.items()) names.push_back(column.key());
  json ? fmt::print(out, "[") : fmt::print(out, "{}\n", fmt::join(names, ","));
  std::string_view separator = "\n";
  lines([&](const std::string& line) {
    json ? fmt::print(out, "{}  {}", std::exchange(separator, ",\n"), line)
         : fmt::print(out, "{}\n", line);
  });
  if (json) fmt::print(out, "\n]\n");
}

void export_rows(const SignalExport& job, bool json) {
  print_stream(job.out, signal_json({}), json, [&](const LineSink& sink) {
    for_each_line(
        job, [&](const SignalRow& row) { return line_of_row(signal_json(row), json); }, sink);
  });
}

void export_searches(const WorkTally& work, bool json) {
  print_stream(stdout, search_row_json({}), json, [&](const LineSink& sink) {
    for (const SearchCoverage& search : work.searches) {
      Json row = search_row_json(search);
      for (Json& value : row) {
        if (!json && value.is_structured()) value = dump_json(value);
      }
      sink(line_of_row(row, json));
    }
  });
}

void export_detections(const std::function<void(const DetectionSink&)>& visit_all, bool json) {
  print_stream(stdout, detection_json({}), json, [&](const LineSink& sink) {
    visit_all([&](const UnitDetection& row) { sink(line_of_row(detection_json(row), json)); });
  });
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
  const Json extension{{"name", "chirpgrid"}, {"version", "1.0.0"}, {"optional", true}};
  Json searches = Json::array();
  for (const SearchCoverage& search : job.work.searches)
    searches.push_back(search_row_json(search));
  Json global{{"core:datatype", "cf32_le"},
              {"core:version", "1.2.5"},
              {"core:sample_rate", recording.sample_rate_hz},
              {"core:metadata_only", true},
              {"core:description", fmt::format("Signals found in {}. {}", recording.name,
                                               fmt::join(heading_lines(job.work), " "))},
              {"core:extensions", Json::array({extension})},
              {"chirpgrid:searches", searches}};
  if (recording.first_sample_index > 0) global["core:offset"] = recording.first_sample_index;
  fmt::print(job.out, "{}\n",
             dump_json({{"global", global},
                        {"captures", sigmf_captures(recording, segments)},
                        {"annotations", annotations}},
                       2));
}

}  // namespace chirpgrid
