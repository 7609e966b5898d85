#include "client/daemon/rules/rest_rules.h"

#include <fmt/core.h>

namespace chirpgrid {
namespace {

bool is_at_work(const GpuProcess& process) {
  constexpr double kBusyGraphicsPercent = 25;
  constexpr uint64_t kGameMemoryBytes = 1 << 30;
  if (process.load_percent) {
    return *process.load_percent >= (process.graphics ? kBusyGraphicsPercent : 1);
  }
  return !process.graphics || process.memory_bytes.value_or(0) >= kGameMemoryBytes;
}

}  // namespace

std::string reason_to_rest(const Preferences& preferences, const RestConditions& conditions,
                           bool& hot) {
  const double limit_c = preferences.max_temperature_c;
  const double cool_c = limit_c - kCoolingMarginC;
  const auto& now_c = conditions.temperature_c;
  if (now_c) hot = hot ? *now_c > cool_c : *now_c >= limit_c;

  if (conditions.paused) return "paused";
  if (!preferences.hours.contains(conditions.date)) return "outside the hours for work";
  if (preferences.rest_on_battery && conditions.on_battery) return "on battery";
  if (hot) return fmt::format("reached {:g} C, and cools to {:g} C", limit_c, cool_c);
  if (preferences.yield_to_programs && conditions.wanted_by_others) {
    return "another program is using this GPU";
  }
  return "";
}

bool others_are_working(std::span<const GpuProcess> processes, const std::set<int>& worker_pids) {
  size_t unrecognised_workers = worker_pids.size();
  size_t computing = 0;
  for (const GpuProcess& process : processes) {
    if (worker_pids.contains(process.pid)) {
      --unrecognised_workers;
    } else if (is_at_work(process)) {
      if (process.graphics) return true;
      ++computing;
    }
  }
  // In a container, the driver lists our workers under other ids than those that we see.
  return computing > unrecognised_workers;
}

std::string reason_to_rest_beside_gpus(std::span<const RunnerView> workers) {
  // A GPU waits while the host loads a unit and confirms its end. Busy cores slow that down even at
  // idle priority, through the caches and memory that they share: by 35 to 80 ms where measured.
  constexpr double kGpuSecondsLostPerUnit = 0.15;
  double gained_units_per_s = 0;
  double lost_units_per_s = 0;
  bool gpus_are_starting = workers.empty();
  for (const RunnerView& worker : workers) {
    if (!worker.slot.device.is_gpu()) {
      gained_units_per_s += worker.units_per_s;
    } else if (!worker.failing && worker.state != RunnerView::State::kResting) {
      lost_units_per_s += worker.units_per_s * worker.units_per_s * kGpuSecondsLostPerUnit;
      gpus_are_starting |= worker.state == RunnerView::State::kStarting;
    }
  }
  if (gained_units_per_s == 0) return gpus_are_starting ? kGpusStartFirst : "";
  return gained_units_per_s > lost_units_per_s ? "" : "it would slow the GPUs by more than it adds";
}

Duration rest_for_time_share(Duration worked, double time_share_percent) {
  return worked * (100 - time_share_percent) / time_share_percent;
}

}  // namespace chirpgrid
