// The formats that are made of JSON values: JSON itself, and CSV.

#include <fmt/ranges.h>

#include "common/json.h"
#include "common/text.h"
#include "common/utc.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/row_fields.h"
#include "workunits/signals/exports/row_lines.h"
#include "workunits/signals/exports/signal_fields.h"
#include "workunits/signals/frames/doppler.h"
#include "workunits/signals/labels.h"

namespace chirpgrid {
namespace {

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

}  // namespace

Json utc_json(std::optional<Time> start, double after_s) {
  const auto time =
      start ? utc_from_unix(start->time_since_epoch().count(), after_s) : std::nullopt;
  return time ? Json(format_utc(*time)) : Json();
}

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
      {"time_utc", utc_json(row.start, signal.time_s)},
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

std::string csv_heading(const Json& row) {
  std::vector<std::string> names;
  for (const auto& column : row.items()) names.push_back(column.key());
  return fmt::format("{}", fmt::join(names, ","));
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
  json ? fmt::print(out, "[") : fmt::print(out, "{}\n", csv_heading(blank));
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

}  // namespace chirpgrid
