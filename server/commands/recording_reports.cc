#include "server/commands/recording_reports.h"

#include <fmt/ranges.h>

#include "common/json.h"
#include "common/text.h"
#include "server/commands/operate.h"
#include "server/signals/tally.h"
#include "server/store/recordings/searches.h"
#include "workunits/intake/request.h"
#include "workunits/recordings/observatories.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/frames/doppler.h"

namespace chirpgrid::server {
namespace {

// In the order of UnitState.
constexpr std::array kUnitStateNames{"queued", "leased", "checking", "done", "parked", "cancelled"};

Json search_json(sqlite::Database& db, const NamedSearch& search) {
  const SearchCoverage coverage = coverage_of(db, search);
  const store::UnitsByState by_state = store::count_units_by_state(db, search.id);
  Json units{{"total", coverage.units.total()}};
  for (size_t i = 0; i < kUnitStateNames.size(); ++i) units[kUnitStateNames.at(i)] = by_state.at(i);
  Json fields{{"id", number(search.id)},
              {"state", search_state(coverage)},
              {"settings", parse_json(search.settings)},
              {"units", units},
              {"freed_units", store::count_freed_units(db, search.id)},
              {"size_bytes", store::kept_bytes(db, search.id)},
              {"unconfirmed_units", coverage.units.unconfirmed},
              {"full_units", coverage.units.full}};
  fields.update(coverage_json(coverage, coverage.searched_share));
  return fields;
}

Json recording_json(sqlite::Database& db, const Project& project, const store::RecordingRow& row) {
  Json searches = Json::array();
  for (const NamedSearch& search : store::searches_of(db, row.id))
    searches.push_back(search_json(db, search));
  const std::optional<UtcTime> start =
      row.start ? utc_from_unix(row.start->time_since_epoch().count()) : std::nullopt;
  Json fields{{"id", number(row.id)},
              {"project", project.name},
              {"name", row.name},
              {"path", printable(row.path)},
              {"format", row.format},
              {"sample_rate_hz", row.sample_rate_hz},
              {"center_frequency_hz", row.center_frequency_hz},
              {"start_utc", start ? Json(format_utc(*start)) : Json()},
              {"duration_s", row.duration_s},
              {"source_name", row.source_name.empty() ? Json() : Json(row.source_name)},
              {"right_ascension_hours", row.right_ascension_hours},
              {"declination_degrees", row.declination_degrees},
              {"off_target", row.off_target},
              {"cadence", row.cadence.empty() ? Json() : Json(row.cadence)},
              {"searches", searches}};
  fields.update(frame_json(row.observatory, row.is_barycentric));
  return fields;
}

Json search_table_row(sqlite::Database& db, const store::RecordingRow& recording,
                      const SearchCoverage& coverage) {
  const NamedSearch& search = coverage.search;
  const int64_t bytes = store::kept_bytes(db, search.id);
  const bool is_freed = bytes == 0 && store::count_freed_units(db, search.id) > 0;
  return {{"id", number(recording.id)},
          {"project", coverage.search.project_name},
          {"name", recording.name},
          {"source", recording.source_name.empty() ? "-" : recording.source_name},
          {"off_target", recording.off_target},
          {"cadence", recording.cadence.empty() ? "-" : recording.cadence},
          {"observatory", recording.observatory ? observatory_text(*recording.observatory) : "-"},
          {"search", number(search.id)},
          {"max_drift", parse_json(search.settings).value("max_drift_hz_per_s", 0.0)},
          {"state", search_state_text(coverage)},
          {"units", coverage.units.total()},
          {"done", coverage.units.searched},
          {"disk", is_freed ? "freed" : bytes_text(static_cast<double>(bytes))},
          {"searched", share_text(coverage.searched_share)}};
}

std::string setting_text(const std::string& key, const Json& value) {
  if (value.is_array())
    return fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), ","));
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  return key == "beam_crossing_s" ? "none: tracking" : "automatic";
}

}  // namespace

store::RecordingRow chosen_recording(sqlite::Database& db, const std::optional<std::string>& text,
                                     const std::string& project) {
  std::vector<store::RecordingRow> others;
  std::vector<store::RecordingRow> named;
  for (const Project& chosen : chosen_projects(db, project)) {
    for (const store::RecordingRow& row : store::recordings_of(db, chosen.id)) {
      if (std::to_string(number(row.id)) == text) return row;
      (!text || row.name == text ? named : others).push_back(row);
    }
  }
  if (named.size() == 1) return named[0];
  std::vector<std::string> choices;
  for (const store::RecordingRow& row : named.empty() ? others : named) {
    if (choices.size() < 8) choices.push_back(fmt::format("{} ({})", number(row.id), row.name));
  }
  if (choices.empty())
    throw std::runtime_error("there are no recordings: add one with gpuserver add");
  const std::string trouble = named.empty() ? "there is no recording " + text.value_or("")
                                            : fmt::format("{} recordings fit", named.size());
  throw std::runtime_error(fmt::format("{}. Give an id (after --recording, for export), such as {}",
                                       trouble, fmt::join(choices, ", ")));
}

void print_search_settings(const std::string& stored_json, bool json) {
  const Json chosen = parse_json(stored_json);
  Json values = parse_json(complete_settings(stored_json));
  Json rows = Json::array();
  for (const SettingName& name : setting_names()) {
    rows.push_back({{"setting", name.flag},
                    {"value", setting_text(name.key, values[name.key])},
                    {"from", chosen.contains(name.key) ? "project" : "default"},
                    {"meaning", name.help}});
  }
  json ? print_json(values) : print_table(rows, "");
}

void print_recordings(sqlite::Database& db, const std::string& project, bool json) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  Json rows = Json::array();
  std::string details;
  for (const Project& chosen : chosen_projects(db, project)) {
    for (const store::RecordingRow& row : store::recordings_of(db, chosen.id)) {
      if (json) {
        rows.push_back(recording_json(db, chosen, row));
        continue;
      }
      for (const NamedSearch& search : store::searches_of(db, row.id)) {
        const SearchCoverage coverage = coverage_of(db, search);
        rows.push_back(search_table_row(db, row, coverage));
        details += "\n" + search_text(coverage);
      }
    }
  }
  print_rows(rows, json, "No recordings yet: gpuserver add takes them.");
  if (!details.empty()) fmt::print("{}\n", details);
}

void print_recording_units(sqlite::Database& db, RecordingId recording, bool json) {
  Json rows = Json::array();
  for (const NamedSearch& search : store::searches_of(db, recording)) {
    for (const store::ListedUnit& unit : store::units_of_search(db, search.id)) {
      rows.push_back({{"id", number(unit.unit)},
                      {"name", unit.name},
                      {"search", number(search.id)},
                      {"state", kUnitStateNames.at(static_cast<size_t>(unit.state))},
                      {"start_s", unit.start_s},
                      {"duration_s", unit.duration_s},
                      {"low_hz", unit.low_hz},
                      {"high_hz", unit.high_hz}});
    }
  }
  print_rows(rows, json, "It has no units.");
}

Json frame_json(const std::optional<Observatory>& observatory, bool is_barycentric) {
  const Observatory site = observatory.value_or(Observatory{});
  const auto if_known = [&](const Json& value) { return observatory ? value : Json(); };
  return {{"observatory", if_known(observatory_text(site))},
          {"latitude_degrees", if_known(site.latitude_degrees)},
          {"longitude_degrees", if_known(site.longitude_degrees)},
          {"height_m", if_known(site.height_m)},
          {"frame", frame_name(is_barycentric)}};
}

void print_removed(const Removed& removed, bool json) {
  if (json) {
    return print_json({{"units", removed.units},
                       {"signals", removed.signals},
                       {"unchecked_results", removed.unchecked_results},
                       {"freed_bytes", removed.freed_bytes},
                       {"kept_labels", removed.kept_labels}});
  }
  fmt::print("Units removed: {}. Signals removed: {}. Freed {}. Credit stays.\n", removed.units,
             removed.signals, bytes_text(static_cast<double>(removed.freed_bytes)));
  if (removed.kept_labels > 0) {
    fmt::print("Labels kept: {}. gpuserver label lists and removes them.\n", removed.kept_labels);
  }
  if (removed.unchecked_results > 0) {
    fmt::print("Results that were not checked yet, and earn nothing: {}.\n",
               removed.unchecked_results);
  }
}

void print_masks(sqlite::Database& db, const std::string& project, bool json) {
  Json rows = Json::array();
  for (const Project& chosen : chosen_projects(db, project)) {
    for (const FrequencyMask& mask : store::frequency_masks(db, chosen.id)) {
      rows.push_back({{"id", mask.id},
                      {"project", chosen.name},
                      {"low_hz", mask.low_hz},
                      {"high_hz", mask.high_hz},
                      {"note", mask.note}});
    }
  }
  print_rows(rows, json, "No masks.");
}

}  // namespace chirpgrid::server
