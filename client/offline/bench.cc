// gpuclient bench: times each unit on each device, one at a time, and prints the figures.

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <iterator>
#include <numeric>
#include <optional>

#include "client/offline/bench_units.h"
#include "client/offline/commands.h"
#include "common/cli/progress_bar.h"
#include "common/durations.h"
#include "common/files.h"
#include "common/json.h"
#include "common/os.h"
#include "common/text.h"
#include "gpu/probe/hardware.h"
#include "workunits/analysis.h"
#include "workunits/intake/recording_flags.h"

namespace chirpgrid {
namespace {

constexpr const char* kMaxDriftKey = "max_drift_hz_per_s";

struct BenchOptions {
  std::vector<std::string> files;  // With none, each analysis makes up units.
  RecordingRequest request;
  std::string device = "auto";
  unsigned threads = 0;  // For one on each core.
  unsigned repeat = 1;
  bool json = false;
};

// One unit on one device.
struct BenchReport {
  std::string unit;
  Device device;
  uint32_t trials = 0;
  std::string trial_name;
  uint32_t detections = 0;
  bool overflow = false;
  std::vector<double> run_seconds;  // From samples in memory to the confirmed result.
  Measurements measured;            // Its stages are those of the last run.
  double host_cpu_cores = 0;        // Busy, on average.
  uint64_t host_memory_bytes = 0;
  double units_in_recording = 0;
  std::optional<double> joules;  // For one run, by the card's own meter.

  [[nodiscard]] double median_seconds() const {
    std::vector<double> sorted = run_seconds;
    std::sort(sorted.begin(), sorted.end());
    return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
  }
  [[nodiscard]] std::optional<double> recording_seconds() const {
    if (units_in_recording == 0) return std::nullopt;
    return units_in_recording * median_seconds();
  }
  // Time over baseline. An overflow has none: the baseline covers trials that were not searched.
  [[nodiscard]] std::optional<double> ratio() const {
    return overflow ? std::nullopt : std::optional(median_seconds() / measured.baseline_seconds);
  }
};

std::string device_label(const Device& device) {
  return (device.uses_opencl() ? "OpenCL: " : device.is_gpu() ? "GPU: " : "CPU: ") + device.name;
}

std::string bench_table(const BenchReport& report) {
  const Measurements& measured = report.measured;
  TextTable table({{"Measure"}, {"Value", TextTable::Align::kRight}, {""}});
  const auto add = [&](const std::string& name, double value, int decimals, std::string unit) {
    table.add_row({name, fmt::format("{:.{}f}", value, decimals), std::move(unit)});
  };
  const size_t runs = report.run_seconds.size();
  add("Search", report.median_seconds(), 3, runs > 1 ? fmt::format("s, median of {}", runs) : "s");
  for (const StageTime& stage : measured.stages) add("  " + stage.name, stage.seconds, 3, "s");
  add(measured.baseline_name, measured.baseline_seconds, 3,
      report.device.is_gpu() ? "s" : "s, on one core");
  if (const auto ratio = report.ratio()) add("Ratio", *ratio, 2, "");
  add("Rate", 3600 / report.median_seconds(), 1, "units an hour");
  if (const auto seconds = report.recording_seconds())
    add("Whole recording", *seconds, 1, "s for this analysis, at that rate");
  if (report.joules) add("Energy", *report.joules, 0, "J a unit");
  add("Host CPU", 100 * report.host_cpu_cores, 0, "% of one core");
  add("Host memory", static_cast<double>(report.host_memory_bytes) / 0x1p20, 0, "MiB");
  if (report.device.is_gpu()) {
    add("Device memory", static_cast<double>(measured.device_memory_bytes) / 0x1p20, 0, "MiB");
    add("Longest launch", 1000 * measured.longest_launch_seconds, 1, "ms");
  } else {
    add("Threads", report.device.threads, 0, "");
  }
  return fmt::format("{} ({} {}s{}) on {}\n{}", printable(report.unit), report.trials,
                     report.trial_name, report.overflow ? ", cut short by an overflow" : "",
                     printable(device_label(report.device)), table.str());
}

Json bench_json(const BenchReport& report) {
  Json json;
  json["unit"] = report.unit;
  json["device"] = device_label(report.device);
  json["device_id"] = report.device.id;
  json["threads"] = report.device.threads;
  json["seconds"] = report.median_seconds();
  json["baseline"] = report.measured.baseline_name;
  json["baseline_seconds"] = report.measured.baseline_seconds;
  json["ratio"] = report.ratio();
  json["recording_seconds"] = report.recording_seconds();
  json["run_seconds"] = report.run_seconds;
  json["stages"] = Json::array();
  for (const StageTime& stage : report.measured.stages) {
    json["stages"].push_back({{"name", stage.name}, {"seconds", stage.seconds}});
  }
  json[report.trial_name + 's'] = report.trials;
  json["detections"] = report.detections;
  json["overflow"] = report.overflow;
  json["joules"] = report.joules;
  json["host_cpu_cores"] = report.host_cpu_cores;
  json["host_memory_bytes"] = report.host_memory_bytes;
  json["device_memory_bytes"] = report.measured.device_memory_bytes;
  json["longest_launch_seconds"] = report.measured.longest_launch_seconds;
  return json;
}

std::vector<BenchUnit> made_up_units(const SettingChanges& settings, const Device& device) {
  // Without one, the drift is left to the kind of device.
  const double max_drift_hz_per_s =
      settings.contains(kMaxDriftKey)
          ? Json::parse(change_settings("{}", settings)).value(kMaxDriftKey, 0.0)
          : 0;
  if (settings.size() > settings.count(kMaxDriftKey))
    throw CLI::ValidationError("of the search settings, made-up units take only --max-drift");
  if (max_drift_hz_per_s > 500)
    throw CLI::ValidationError("--max-drift", "made-up units reach at most 500 Hz/s");
  std::vector<BenchUnit> units;
  for (const Analysis* analysis : all_analyses()) {
    if (!device.has_analysis(analysis->name())) continue;
    for (v1::Unit& unit : analysis->benchmark_units(device.is_gpu(), max_drift_hz_per_s))
      units.push_back({std::move(unit)});
  }
  return units;
}

// A GPU searches for a second, in which its clocks rise. A CPU needs only the first step.
void warm_up(const v1::Unit& unit, const Device& device, Searcher& searcher) {
  const auto start = std::chrono::steady_clock::now();
  const auto go_on = [&](const SearchProgress&) {
    return device.is_gpu() && seconds_since(start) < 1;
  };
  searcher.search(*load_for_analysis(unit), {.on_progress = go_on});
}

struct TimedRun {
  std::unique_ptr<LoadedUnit> unit;  // The searcher needs it until it has been measured.
  std::string result;
  double prepare_seconds = 0;
  double confirm_seconds = 0;
  double seconds = 0;
};

TimedRun time_run(const v1::Unit& unit, Searcher& searcher) {
  ProgressBar bar;
  TimedRun run;
  const auto on_progress = [&](const SearchProgress& progress) {
    run.confirm_seconds = progress.confirm_seconds;
    bar.show(progress.fraction_done);
    return true;
  };
  const auto start = std::chrono::steady_clock::now();
  run.unit = load_for_analysis(unit);
  run.prepare_seconds = seconds_since(start);
  run.result = searcher.search(*run.unit, {.on_progress = on_progress}).value();
  run.seconds = seconds_since(start);
  return run;
}

BenchReport bench_unit(const v1::Unit& unit, const Device& device, unsigned repeat) {
  SensorReader sensors;
  const auto read_joules = [&]() -> std::optional<double> {
    if (device.is_processor()) return std::nullopt;
    return read_sensors_of({device}, sensors)[device.id].energy_joules;
  };
  BenchReport report;
  report.unit = unit.name();
  report.device = device;
  TimedRun run;
  // A new searcher for each unit, so that one unit's baseline does not count as the next's memory.
  const std::unique_ptr<Searcher> searcher = open_searcher(device);
  read_joules();  // The first reading is slow, and would let the card cool.
  forget_peak_memory();
  warm_up(unit, device, *searcher);

  const std::string sensors_program = ProbePrograms().probe.filename();
  const HostUsage usage_before = read_host_usage(sensors_program);
  const std::optional<double> joules_before = read_joules();
  for (unsigned i = 0; i < repeat; ++i) {
    run.unit.reset();
    run = time_run(unit, *searcher);
    report.run_seconds.push_back(run.seconds);
  }
  const std::optional<double> joules = read_joules();
  const HostUsage usage = read_host_usage(sensors_program);

  if (joules && joules_before) report.joules = (*joules - *joules_before) / repeat;
  report.host_cpu_cores = (usage.cpu_seconds - usage_before.cpu_seconds) /
                          std::reduce(report.run_seconds.begin(), report.run_seconds.end());
  report.host_memory_bytes = usage.peak_memory_bytes;
  report.trials = run.unit->trials();
  report.trial_name = analysis_of(unit).trial_name();
  const ResultSummary summary = run.unit->summarize(run.result);
  report.detections = summary.detections;
  report.overflow = !summary.early_stop.empty();
  report.measured = searcher->measure();
  report.measured.stages.insert(report.measured.stages.begin(), {"prepare", run.prepare_seconds});
  report.measured.stages.push_back({"confirm", run.confirm_seconds});
  return report;
}

void bench(const BenchOptions& options) {
  as_usage([&] { change_settings("{}", options.request.settings); });
  std::vector<BenchUnit> units = read_bench_units(options.files, options.request);
  const DeviceChoice choice = choose_devices(options.device, options.threads);
  spdlog::info("{}", choice.reason);

  Json reports = Json::array();
  std::vector<std::string> tables;
  for (const Device& device : choice.devices) {
    if (options.files.empty()) units = made_up_units(options.request.settings, device);
    for (const auto& [unit, units_in_recording] : units) {
      spdlog::info("timing {} on {}", unit.name(), device.name);
      BenchReport report = bench_unit(unit, device, options.repeat);
      report.units_in_recording = units_in_recording;
      reports.push_back(bench_json(report));
      tables.push_back(bench_table(report));
    }
  }
  options.json ? print_json(reports) : fmt::print("{}", fmt::join(tables, "\n"));
}

}  // namespace

void add_bench_command(CLI::App& app) {
  const auto options = std::make_shared<BenchOptions>();
  CLI::App& command = *app.add_subcommand("bench", "Time the search beside the FFT library alone");
  command.add_option("files", options->files,
                     "Unit files or recordings (default: made-up units of each analysis)");
  command.add_option("--repeat", options->repeat, "Timed runs, of which the median counts")
      ->check(CLI::Range(1, 1000));
  add_reading_flags(command, options->request.reading);
  add_setting_flags(command, options->request.settings);
  command.add_flag("--json", options->json, "Print JSON instead of tables");
  add_device_flags(command, options->device, options->threads);
  command.footer("Example: gpuclient bench --device gpu --repeat 5 work_unit.sah");
  command.callback([options] { bench(*options); });
}

}  // namespace chirpgrid
