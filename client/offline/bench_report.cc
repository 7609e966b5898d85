#include "client/offline/bench_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/json.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

std::string device_label(const Device& device) {
  return (device.is_gpu() ? "GPU: " : "CPU: ") + device.name;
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
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json json;
  json["unit"] = report.unit;
  json["device"] = device_label(report.device);
  json["device_id"] = report.device.id;
  json["threads"] = report.device.threads;
  json["seconds"] = report.median_seconds();
  json["baseline"] = report.measured.baseline_name;
  json["baseline_seconds"] = report.measured.baseline_seconds;
  json["ratio"] = or_null(report.ratio());
  json["run_seconds"] = report.run_seconds;
  json["stages"] = Json::array();
  for (const StageTime& stage : report.measured.stages) {
    json["stages"].push_back({{"name", stage.name}, {"seconds", stage.seconds}});
  }
  json[report.trial_name + 's'] = report.trials;
  json["detections"] = report.detections;
  json["overflow"] = report.overflow;
  json["joules"] = or_null(report.joules);
  json["host_cpu_cores"] = report.host_cpu_cores;
  json["host_memory_bytes"] = report.host_memory_bytes;
  json["device_memory_bytes"] = report.measured.device_memory_bytes;
  json["longest_launch_seconds"] = report.measured.longest_launch_seconds;
  return json;
}

}  // namespace

double BenchReport::median_seconds() const {
  std::vector<double> sorted = run_seconds;
  std::sort(sorted.begin(), sorted.end());
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

std::optional<double> BenchReport::ratio() const {
  if (overflow) return std::nullopt;
  return median_seconds() / measured.baseline_seconds;
}

std::string format_bench_tables(const std::vector<BenchReport>& reports) {
  std::string text;
  for (const BenchReport& report : reports)
    text += (text.empty() ? "" : "\n") + bench_table(report);
  return text;
}

std::string format_bench_json(const std::vector<BenchReport>& reports) {
  auto list = Json::array();
  for (const BenchReport& report : reports) list.push_back(bench_json(report));
  return list.dump(2) + '\n';
}

}  // namespace chirpgrid
