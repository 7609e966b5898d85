#include "client/daemon/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/durations.h"

namespace chirpgrid {
namespace {

constexpr double kSecondsInDay = 24 * 3600;

struct TrafficAllowance {
  double limit_mb = 0;
  uint64_t used_bytes = 0;
};

std::optional<TrafficAllowance> traffic_allowance(const Preferences& preferences,
                                                  const FetchBudget& budget) {
  if (preferences.daily_traffic_mb) return {{*preferences.daily_traffic_mb, budget.traffic.bytes}};
  if (budget.server_is_local) return std::nullopt;
  return {{kDefaultDailyTrafficMb, budget.traffic.internet_bytes}};
}

// It may run an hour ahead of an even pace, which leaves room to fill the buffer.
bool is_short_of_traffic(const FetchPlan& plan, const QueueSummary& queue,
                         const Preferences& preferences, const FetchBudget& budget) {
  constexpr double kHeadStartS = 3600;
  const std::optional<TrafficAllowance> allowance = traffic_allowance(preferences, budget);
  if (!allowance) return false;
  uint64_t coming_bytes = queue.bytes_to_download;
  for (const auto& [device, units] : plan.wanted) coming_bytes += units * budget.unit_bytes;
  const double share_of_day =
      std::min(1 - (budget.traffic.day_left.count() - kHeadStartS) / kSecondsInDay, 1.0);
  return static_cast<double>(allowance->used_bytes) +
             budget.fetched_share * static_cast<double>(coming_bytes) >
         share_of_day * allowance->limit_mb * 1e6;
}

struct DeviceNeed {
  uint32_t least = 0;
  uint32_t target = 0;
  bool fetches = false;
};

std::map<std::string, DeviceNeed> device_needs(std::span<const RunnerView> workers,
                                               double buffer_minutes) {
  std::map<std::string, DeviceNeed> needs;
  for (const RunnerView& worker : workers) {
    if (worker.failing) continue;
    // A worker's speed counts once it has finished a unit.
    const double buffered = worker.units_done == 0 ? 0 : worker.units_per_s * buffer_minutes * 60;
    DeviceNeed& need = needs[worker.slot.device.id];
    need.least += kLeastUnitsForWorker;
    need.target +=
        kLeastUnitsForWorker + static_cast<uint32_t>(std::min<double>(buffered, kMostUnitsHeld));
    need.fetches = need.fetches || (worker.proven && worker.state != RunnerView::State::kResting);
  }
  return needs;
}

std::string describe_traffic_limit(double limit_mb, std::span<const RunnerView> workers,
                                   const FetchBudget& budget) {
  double needed_mb = 0;
  for (const RunnerView& worker : workers) {
    if (!worker.failing)
      needed_mb += worker.units_per_s * kSecondsInDay * budget.fetched_share *
                   static_cast<double>(budget.unit_bytes) / 1e6;
  }
  std::string text = fmt::format(
      "today's {:g} MB of traffic are used (daily_traffic_mb), and the count starts again in {}",
      limit_mb, duration_text(budget.traffic.day_left));
  if (needed_mb > limit_mb) {
    text += fmt::format(
        ". A whole day's work takes about {:.0f} MB here, so the limit costs {:.0f}% of it",
        needed_mb, 100 * (1 - limit_mb / needed_mb));
  }
  return text;
}

// How many more units the limits allow, and the limit that allows the fewest.
std::pair<double, std::string> room_for_units(std::span<const RunnerView> workers,
                                              const QueueSummary& queue,
                                              const Preferences& preferences,
                                              const FetchBudget& budget) {
  const auto units_in = [&](double limit_mb, uint64_t used_bytes) {
    return (limit_mb * 1e6 - static_cast<double>(used_bytes)) /
           static_cast<double>(budget.unit_bytes);
  };
  std::pair<double, std::string> room(static_cast<double>(kMostUnitsHeld) - queue.total, "");
  // Under a limit smaller than one unit, the client takes one at a time.
  const double on_disk =
      std::max(std::floor(units_in(preferences.max_disk_mb, queue.disk_bytes + budget.kept_bytes)),
               queue.disk_bytes == 0 ? 1.0 : 0.0);
  if (on_disk < room.first) {
    room = {on_disk, fmt::format("the queue fills its {:g} MB of disk (max_disk_mb)",
                                 preferences.max_disk_mb)};
  }
  if (const std::optional<TrafficAllowance> allowance = traffic_allowance(preferences, budget)) {
    const auto [limit_mb, used_bytes] = *allowance;
    // Rounded up, because the size of a unit is a guess until one has come.
    const double today = std::ceil(units_in(limit_mb, used_bytes + queue.bytes_to_download));
    if (today < room.first) room = {today, describe_traffic_limit(limit_mb, workers, budget)};
  }
  return room;
}

constexpr double kBusyGraphicsPercent = 25;
constexpr uint64_t kGameMemoryBytes = 1 << 30;

bool is_at_work(const GpuProcess& process) {
  if (process.load_percent) {
    return *process.load_percent >= (process.graphics ? kBusyGraphicsPercent : 1);
  }
  return !process.graphics || process.memory_bytes.value_or(0) >= kGameMemoryBytes;
}

bool counts_as_working(const RunnerView& worker) {
  return !worker.failing && worker.state != RunnerView::State::kResting;
}

// For a device that loads the host, and so slows the cards.
Rest rest_unless_it_gains(double gained_units_per_s, double lost_units_per_s,
                          std::span<const RunnerView> workers, const char* reason) {
  // A GPU waits while the host loads a unit and confirms its end. Busy cores slow that down even at
  // idle priority, through the caches and memory that they share: by 35 to 80 ms where measured.
  constexpr double kGpuSecondsLostPerUnit = 0.15;
  bool cards_are_starting = workers.empty();
  for (const RunnerView& worker : workers) {
    if (!worker.slot.device.is_card() || !counts_as_working(worker)) continue;
    lost_units_per_s += worker.units_per_s * worker.units_per_s * kGpuSecondsLostPerUnit;
    cards_are_starting |= worker.state == RunnerView::State::kStarting;
  }
  if (gained_units_per_s == 0)
    return cards_are_starting ? Rest{"the GPUs start first", true} : Rest{};
  return {gained_units_per_s > lost_units_per_s ? "" : reason};
}

}  // namespace

FetchPlan plan_fetch(std::span<const RunnerView> workers, const QueueSummary& queue,
                     const Preferences& preferences, const FetchBudget& budget) {
  const auto needs = device_needs(workers, preferences.buffer_minutes);
  std::map<std::string, uint32_t> held;
  uint32_t orphans = 0;
  for (const auto& [device, count] : queue.unsearched_by_device) {
    (needs.contains(device) ? held[device] : orphans) += count;
  }

  FetchPlan plan;
  auto [room, limit] = room_for_units(workers, queue, preferences, budget);
  // A unit at a time to whichever device holds the fewest, so that all share a tight limit.
  while (true) {
    const std::string* neediest = nullptr;
    for (const auto& [device, need] : needs) {
      const bool short_of_work = held[device] < need.target && (need.fetches || orphans > 0);
      if (short_of_work && (neediest == nullptr || held[device] < held[*neediest]))
        neediest = &device;
    }
    if (neediest == nullptr) break;
    if (orphans > 0) {
      --orphans;
    } else if (room-- >= 1) {
      ++plan.wanted[*neediest];
      plan.urgent = plan.urgent || held[*neediest] < 2 * needs.at(*neediest).least;
    } else {
      if (plan.wanted.empty()) plan.limit = limit;
      break;
    }
    ++held[*neediest];
  }
  plan.surplus = orphans;
  plan.short_of_traffic = is_short_of_traffic(plan, queue, preferences, budget);
  return plan;
}

bool may_use_mirrors(const Preferences& preferences, const FetchBudget& budget) {
  return preferences.daily_traffic_mb || !budget.server_is_local ||
         static_cast<double>(budget.traffic.internet_bytes) < kDefaultDailyTrafficMb * 1e6;
}

Duration retry_wait(int failures_in_a_row, const Timings& timings, std::mt19937& random) {
  const Duration longest = std::min(
      timings.first_retry * std::exp2(std::min(failures_in_a_row - 1, 30)), timings.longest_retry);
  return longest * std::uniform_real_distribution(0.25, 1.0)(random);
}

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

bool unlisted_programs_are_working(const GpuSensors& sensors, const std::set<int>& worker_pids,
                                   uint64_t& quiet_bytes) {
  // Intel's figure is the time awake, of which a desktop alone can take a good part.
  constexpr double kBusyCardPercent = 2 * kBusyGraphicsPercent;
  if (worker_pids.empty()) {
    const bool busy = sensors.load_percent >= kBusyCardPercent;
    if (!busy) quiet_bytes = sensors.memory_used_bytes.value_or(0);
    return busy;
  }
  uint64_t expected_bytes = quiet_bytes;
  for (const GpuProcess& process : sensors.processes) {
    if (worker_pids.contains(process.pid)) expected_bytes += process.memory_bytes.value_or(0);
  }
  return sensors.memory_used_bytes >= expected_bytes + kGameMemoryBytes;
}

Rest rest_beside_gpus(std::span<const RunnerView> workers) {
  double gained_units_per_s = 0;
  for (const RunnerView& worker : workers) {
    if (worker.slot.device.is_processor()) gained_units_per_s += worker.units_per_s;
  }
  return rest_unless_it_gains(gained_units_per_s, 0, workers,
                              "it would slow the GPUs by more than it adds");
}

Rest rest_of_integrated_gpu(const Device& gpu, std::span<const RunnerView> workers) {
  // The two share a power limit and the memory. This is an estimate, not a measurement.
  constexpr double kShareOfCpuLost = 0.25;
  double gained_units_per_s = 0;
  double lost_units_per_s = 0;
  for (const RunnerView& worker : workers) {
    if (worker.slot.device.id == gpu.id) {
      gained_units_per_s += worker.units_per_s;
    } else if (worker.slot.device.is_processor() && counts_as_working(worker)) {
      lost_units_per_s += kShareOfCpuLost * worker.units_per_s;
    }
  }
  return rest_unless_it_gains(gained_units_per_s, lost_units_per_s, workers,
                              "it would slow the machine by more than it adds");
}

Duration rest_for_time_share(Duration worked, double time_share_percent) {
  return worked * (100 - time_share_percent) / time_share_percent;
}

}  // namespace chirpgrid
