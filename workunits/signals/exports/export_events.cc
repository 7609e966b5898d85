#include "workunits/signals/exports/export_events.h"

#include <fmt/format.h>

#include <map>

#include "common/text.h"
#include "workunits/signals/exports/row_fields.h"
#include "workunits/signals/exports/signal_fields.h"
#include "workunits/signals/labels.h"

namespace chirpgrid {
namespace {

std::vector<std::string> sightings_of(const Event& event) {
  std::vector<std::string> words;
  for (const EventScan& scan : event.scans) {
    words.push_back(fmt::format("{}:{}", scan.recording.off_target ? "off" : "on",
                                sighting_name(scan.sighting)));
  }
  return words;
}

Json scan_json(const EventScan& scan) {
  return {{"recording_id", scan.recording_id},
          {"recording", scan.recording.name},
          {"source", scan.recording.source_name},
          {"off_target", scan.recording.off_target},
          {"sighting", sighting_name(scan.sighting)},
          {"signal_ids", scan.signals},
          {"time_s", scan.track.time_s},
          {"frequency_hz", scan.track.frequency_hz},
          {"drift_hz_per_s", scan.track.drift_hz_per_s},
          {"sigmas", scan.sigmas}};
}

std::vector<std::string> event_cells(const Event& event) {
  const SignalRow& row = event.row;
  const Signal& signal = row.signal;
  std::vector<std::string> remarks;
  for (const Flag flag : row.flags) remarks.emplace_back(flag_name(flag));
  if (row.label != Label::kNone) remarks.emplace_back(label_name(row.label));
  if (std::string caveat = event_caveat(event); !caveat.empty()) remarks.push_back(caveat);
  return {std::to_string(number(row.id)),
          row.cadence,
          rounded(signal.frequency_hz, signal.frequency_error_hz, row.frequency_is_offset),
          fmt::format("{:.2f}", signal.time_s),
          drift_text(signal.drift_hz_per_s, signal.drift_error_hz_per_s),
          fmt::format("{:.1f}", event.power),
          fmt::format("{} of {}", event.seen_scans, event.on_target_scans),
          fmt::format("{} of {}", event.clear_scans, event.off_target_scans),
          event.off_target_sigmas ? fmt::format("{:.1f}", *event.off_target_sigmas) : "",
          fmt::format("{}", fmt::join(remarks, "; "))};
}

void print_event_table(std::span<const Event> events, std::FILE* out) {
  if (events.empty()) return fmt::print(out, "No events.\n");
  constexpr auto kRight = TextTable::Align::kRight;
  TextTable table({{"event", kRight},
                   {"cadence"},
                   {"frequency Hz", kRight},
                   {"at s", kRight},
                   {"drift Hz/s", kRight},
                   {"power", kRight},
                   {"seen on target", kRight},
                   {"absent off target", kRight},
                   {"sigmas there", kRight},
                   {"remarks"}});
  for (const Event& event : events) table.add_row(event_cells(event));
  fmt::print(out, "{}\n{} event{}. An event has the id, frequency and time of its first signal.\n",
             table.str(), events.size(), events.size() == 1 ? "" : "s");
}

}  // namespace

std::string event_caveat(const Event& event) {
  constexpr size_t kMostNamed = 3;
  std::map<Sighting, std::vector<std::string_view>> silent;
  for (const EventScan& scan : event.scans) {
    if (scan.sighting > Sighting::kAbsent) silent[scan.sighting].push_back(scan.recording.name);
  }
  std::vector<std::string> phrases;
  if (!event.scans.empty() && event.off_target_scans == 0)
    phrases.emplace_back("no scan is off target");
  for (const auto& [sighting, names] : silent) {
    phrases.push_back(
        names.size() > kMostNamed
            ? fmt::format("{} in {} scans", sighting_name(sighting), names.size())
            : fmt::format("{} in {}", sighting_name(sighting), fmt::join(names, ", ")));
  }
  return fmt::format("{}", fmt::join(phrases, "; "));
}

Json event_json(const Event& event, bool is_nested) {
  const std::string caveat = event_caveat(event);
  Json fields = signal_json(event.row);
  fields.update({{"power", event.power},
                 {"on_target_scans", event.on_target_scans},
                 {"seen_scans", event.seen_scans},
                 {"off_target_scans", event.off_target_scans},
                 {"clear_scans", event.clear_scans},
                 {"signal_ids", event.signals()},
                 {"sightings", sightings_of(event)},
                 {"caveat", caveat.empty() ? Json() : Json(caveat)},
                 {"off_target_sigmas", event.off_target_sigmas},
                 {"off_target_odds", event.off_target_odds}});
  if (!is_nested) return fields;
  Json& scans = fields["scans"] = Json::array();
  for (const EventScan& scan : event.scans) scans.push_back(scan_json(scan));
  return fields;
}

void export_events(std::span<const Event> events, std::string_view format, std::FILE* out) {
  if (format == "table") return print_event_table(events, out);
  const bool json = format == "json";
  print_stream(out, event_json({}, false), json, [&](const LineSink& sink) {
    for (const Event& event : events) sink(line_of_row(event_json(event, json), json));
  });
}

}  // namespace chirpgrid
