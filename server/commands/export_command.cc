// gpuserver export.

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <set>

#include "common/text.h"
#include "server/commands/command_line.h"
#include "server/commands/label_spelling.h"
#include "server/commands/recording_reports.h"
#include "server/signals/catalogue.h"
#include "server/signals/events.h"
#include "server/signals/tally.h"
#include "server/signals/upkeep.h"
#include "server/store/folder/integrity.h"
#include "server/store/signals/scans.h"
#include "server/store/signals/signals.h"
#include "server/store/work/projects.h"
#include "workunits/intake/input_walk.h"
#include "workunits/intake/recording_flags.h"
#include "workunits/signals/coverage/reports.h"
#include "workunits/signals/exports/export.h"
#include "workunits/signals/exports/export_events.h"
#include "workunits/signals/labels.h"

namespace chirpgrid::server {
namespace {

struct ExportFlags {
  SignalQuery query;
  std::string project;
  std::optional<std::string> recording;
  std::string format = "csv";
  std::string sort = "power";
  std::vector<std::string> types;
  std::vector<std::string> with_flags;
  std::vector<std::string> without_flags;
  std::vector<std::string> labels;
  bool unflagged = false;
  bool detections = false;
  bool searches = false;
  bool events = false;
  std::optional<std::string> cadence;
  std::optional<int> min_scans;
  bool json = false;
};

const std::map<std::string, SignalOrder>& export_orders() {
  static const std::map<std::string, SignalOrder> orders{{"power", SignalOrder::kPower},
                                                         {"frequency", SignalOrder::kFrequency},
                                                         {"drift", SignalOrder::kDrift},
                                                         {"time", SignalOrder::kTime},
                                                         {"chance", SignalOrder::kNoiseChance}};
  return orders;
}

template <class Values, class Namer>
std::vector<std::string> names_of(const Values& values, Namer name_of) {
  std::vector<std::string> names;
  for (const auto value : values) names.emplace_back(name_of(value));
  return names;
}

template <class Values, class Namer>
auto values_named(const std::vector<std::string>& names, const Values& values, Namer name_of) {
  std::vector<typename Values::value_type> chosen;
  for (const auto value : values) {
    if (std::ranges::count(names, name_of(value)) > 0) chosen.push_back(value);
  }
  return chosen;
}

SignalQuery query_of(sqlite::Database& db, const ExportFlags& flags) {
  SignalQuery query = flags.query;
  if (!flags.project.empty()) query.projects = {store::project_named(db, flags.project).id};
  if (flags.recording || flags.format == "sigmf") {
    query.recording = chosen_recording(db, flags.recording, flags.project).id;
  }
  query.types = values_named(flags.types, detection_types(), detection_type_name);
  query.with_flags = values_named(flags.with_flags, kFlags, flag_name);
  query.without_flags = values_named(flags.without_flags, kFlags, flag_name);
  if (flags.unflagged) query.without_flags.assign(kFlags.begin(), kFlags.end());
  query.labels = values_named(flags.labels, kLabels, label_name);
  query.order = export_orders().at(flags.sort);
  query.descending = query.order == SignalOrder::kPower;
  return query;
}

// An empty list would read as "nothing was found".
void require_rising(const Bounds& bounds, std::string_view quantity) {
  if (bounds.least && bounds.most && *bounds.least > *bounds.most) {
    throw CLI::ValidationError(fmt::format("--min-{0} is above --max-{0}", quantity));
  }
}

std::optional<std::vector<v1::Detection>> read_detections(const store::StoredUnit& stored) {
  try {
    const SearchedUnit unit = parse_searched_unit(stored);
    return detections_of(reader_of(unit), unit);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void export_stored_signals(sqlite::Database& db, const SignalQuery& query, const WorkTally& work,
                           const std::string& format) {
  store::StoredCatalogue catalogue(db);
  SignalExport job{catalogue, query, work};
  if (format == "sigmf")
    return export_sigmf(job, store::segments_of_recording(db, *query.recording));
  if (format == "table" && query.limit) {
    job.rows_past_limit = std::max<int64_t>(count_signals(db, query, INT64_MAX) - *query.limit, 0);
  }
  const std::string warning = export_signals(job, format);
  if (!warning.empty()) fmt::print(stderr, "gpuserver: {}: give --recording\n", warning);
}

void export_stored_events(sqlite::Database& db, const store::DataFolder& folder,
                          const EventQuery& query, const std::string& format) {
  const std::vector<RecordingId> scans = store::recordings_in_cadences(db);
  const auto is_named = [&](RecordingId id) {
    return store::find_recording(db, id).value().cadence == query.cadence;
  };
  if (query.cadence && std::ranges::none_of(scans, is_named)) {
    throw std::runtime_error(fmt::format("there is no cadence {}: recording list shows them",
                                         printable(*query.cadence)));
  }
  export_events(list_events(db, folder, query), format, stdout);
  if (scans.empty())
    tell("gpuserver", "no recording has a cadence: give recording label --cadence");
}

void run_export(const store::DataFolder& folder, ExportFlags flags) {
  require_rising(flags.query.frequency_hz, "frequency");
  require_rising(flags.query.drift_size_hz_per_s, "drift");
  require_rising(flags.query.time_s, "time");
  if (flags.json) flags.format = "json";
  if (flags.detections && flags.format != "csv" && flags.format != "json") {
    throw CLI::ValidationError("--detections come as csv or json");
  }
  if (flags.searches && (flags.format == "dat" || flags.format == "sigmf")) {
    throw CLI::ValidationError("--searches come as csv, json or table");
  }
  if (flags.events && (flags.format == "dat" || flags.format == "sigmf")) {
    throw CLI::ValidationError("--events come as csv, json or table");
  }
  sqlite::Database db = folder.open();
  const SignalQuery query = query_of(db, flags);
  std::set<std::string> gaps = catch_up_signals(folder);
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const WorkTally work = tally_work(db, query);
  if (flags.searches) {
    flags.format == "table" ? export_searches_table(work)
                            : export_searches(work, flags.format == "json");
  } else if (flags.events) {
    export_stored_events(db, folder, {query, flags.cadence, flags.min_scans}, flags.format);
  } else if (flags.detections) {
    const auto visit_all = [&](const DetectionSink& sink) {
      for (const UnitId unit : store::for_each_detection(db, query, read_detections, sink)) {
        gaps.insert(store::describe_damage(db, unit));
      }
    };
    export_detections(visit_all, flags.format == "json");
  } else {
    export_stored_signals(db, query, work, flags.format);
  }
  // After the rows, where a person at a terminal sees them.
  std::fflush(stdout);
  for (const std::string& caveat : caveats(work, flags.format == "table"))
    fmt::print(stderr, "gpuserver: {}\n", caveat);
  for (const std::string& gap : gaps) {
    fmt::print(stderr, "gpuserver: not exported: {}\n", printable(gap));
  }
  if (!gaps.empty()) throw CLI::RuntimeError();
}

CLI::Option* add_bound(CLI::App& command, const std::string& flag, std::optional<double>& bound,
                       const std::string& unit, const std::string& help) {
  const auto set = [flag, &bound](double value) {
    if (std::isnan(value)) throw CLI::ValidationError(flag, "not a number");
    bound = value;
  };
  return command.add_option_function<double>(flag, set, help)->type_name(unit);
}

// Gives the options that mean nothing for raw detections.
std::vector<CLI::Option*> add_export_filters(CLI::App& command, ExportFlags& flags) {
  SignalQuery& query = flags.query;
  command.add_option("--project", flags.project, "Only this project");
  command.add_option("--recording", flags.recording, "Only this recording")->type_name("ID|NAME");
  command.add_option("--type", flags.types, "Only these types")
      ->delimiter(',')
      ->check(CLI::IsMember(names_of(detection_types(), detection_type_name)));
  add_hertz_option(command, "--min-frequency", query.frequency_hz.least, "Such as 1420.4MHz");
  add_hertz_option(command, "--max-frequency", query.frequency_hz.most, "");
  add_bound(command, "--min-drift", query.drift_size_hz_per_s.least, "HZ_PER_S", "Either way")
      ->check(CLI::NonNegativeNumber);
  add_bound(command, "--max-drift", query.drift_size_hz_per_s.most, "HZ_PER_S", "Either way")
      ->check(CLI::NonNegativeNumber);
  add_bound(command, "--min-time", query.time_s.least, "S", "From the start of the recording");
  add_bound(command, "--max-time", query.time_s.most, "S", "");
  add_bound(command, "--min-power", query.power.least, "POWER", "Over the mean power");
  command
      .add_option_function<int64_t>(
          "--limit", [&query](int64_t rows) { query.limit = rows; }, "Only the first rows")
      ->check(CLI::NonNegativeNumber);
  const CLI::IsMember is_flag(names_of(kFlags, flag_name));
  return {
      add_bound(command, "--max-chance", query.noise_chance.most, "CHANCE", "That noise made it")
          ->check(CLI::Range(0.0, 1.0)),
      command.add_option("--with", flags.with_flags, "Only signals with all these flags")
          ->delimiter(',')
          ->check(is_flag),
      command.add_option("--without", flags.without_flags, "Only signals with none of these")
          ->delimiter(',')
          ->check(is_flag),
      command.add_option("--label", flags.labels, "Only signals with one of these labels")
          ->delimiter(',')
          ->transform(CLI::IsMember(names_of(kLabels, label_name), as_label_name)),
      command.add_flag("--unflagged", flags.unflagged, "Leave out all likely interference")};
}

CLI::Option* add_event_options(CLI::App& command, ExportFlags& flags) {
  CLI::Option* events = command.add_flag(
      "--events", flags.events, "Signals that are in every on-target scan and in no other");
  command.add_option("--cadence", flags.cadence, "Only this cadence's events")
      ->type_name("NAME")
      ->needs(events);
  add_min_scans_option(command, flags.min_scans)->needs(events);
  return events;
}

}  // namespace

void add_export_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<ExportFlags>();
  CLI::App& command = add_command(app, "export", "Print the signals found, strongest first",
                                  "export --unflagged --min-drift 0.1 > signals.csv");
  command.add_option("--format", flags->format, "dat is turboSETI's (default: csv)")
      ->check(CLI::IsMember({"csv", "json", "table", "sigmf", "dat"}));
  command.add_flag("--json", flags->json, "The same as --format json");
  CLI::Option* raw = command.add_flag("--detections", flags->detections,
                                      "The raw detections, not merged into signals");
  command.add_option("--sort", flags->sort, "Power falls, and the others rise (default: power)")
      ->check(CLI::IsMember(export_orders()))
      ->excludes(raw);
  for (CLI::Option* option : add_export_filters(command, *flags)) option->excludes(raw);
  add_event_options(command, *flags)->excludes(raw);
  CLI::Option* searches = command.add_flag(
      "--searches", flags->searches, "What was searched and how deeply, in place of the signals");
  for (CLI::Option* option : command.get_options()) {
    const std::set<std::string> shared{"--searches", "--project", "--recording",
                                       "--format",   "--json",    "--help"};
    if (!shared.contains(option->get_name())) searches->excludes(option);
  }
  command.callback([flags, folder] { run_export(folder(), *flags); });
}

}  // namespace chirpgrid::server
