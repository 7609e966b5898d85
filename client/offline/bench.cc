#include "client/offline/bench.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iterator>
#include <numeric>

#include "client/offline/bench_report.h"
#include "client/offline/host_usage.h"
#include "client/offline/progress_bar.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "gpu/probe/sensors.h"
#include "workunits/analysis.h"
#include "workunits/formats/unit_file.h"

namespace chirpgrid {
namespace {

std::vector<v1::Unit> made_up_units(const BenchOptions& options, const Device& device) {
  std::vector<v1::Unit> units;
  for (const Analysis* analysis : all_analyses()) {
    if (!device.has_analysis(analysis->name())) continue;
    std::ranges::move(analysis->benchmark_units(device.is_gpu(), options.max_drift_hz_per_s),
                      std::back_inserter(units));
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
    return device.is_gpu() ? sensors.read(device.id).energy_joules : std::nullopt;
  };
  BenchReport report;
  report.unit = unit.name();
  report.device = device;
  TimedRun run;
  // A new searcher for each unit, so that one unit's baseline does not count as the next's memory.
  const std::unique_ptr<Searcher> searcher = open_searcher(device);
  read_joules();  // The first reading is slow, and would let the card cool.
  reset_peak_memory();
  warm_up(unit, device, *searcher);

  const HostUsage usage_before = read_host_usage();
  const std::optional<double> joules_before = read_joules();
  for (unsigned i = 0; i < repeat; ++i) {
    run.unit.reset();
    run = time_run(unit, *searcher);
    report.run_seconds.push_back(run.seconds);
  }
  const std::optional<double> joules = read_joules();
  const HostUsage usage = read_host_usage();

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

}  // namespace

void bench(const BenchOptions& options) {
  std::vector<v1::Unit> units;
  for (const std::filesystem::path file : options.unit_files) {
    units.emplace_back(read_unit_file(file)).set_name(printable(file.stem().string()));
  }
  const DeviceChoice choice = choose_devices(options.device, options.threads);
  spdlog::info("{}", choice.reason);

  std::vector<BenchReport> reports;
  for (const Device& device : choice.devices) {
    if (options.unit_files.empty()) units = made_up_units(options, device);
    for (const v1::Unit& unit : units) {
      spdlog::info("timing {} on {}", unit.name(), device.name);
      reports.push_back(bench_unit(unit, device, options.repeat));
    }
  }
  fmt::print("{}", options.json ? format_bench_json(reports) : format_bench_tables(reports));
}

}  // namespace chirpgrid
