// How much work to ask for, when to try again, and when a device should rest. These rules read no
// clock and no file.

#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <string>

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/surroundings.h"
#include "client/settings.h"
#include "client/state/threads.h"
#include "client/state/traffic_meter.h"
#include "client/state/work_queue.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {

inline constexpr uint32_t kLeastUnitsForWorker = 2;  // One to search, and one to prepare.
inline constexpr uint32_t kMostUnitsHeld = 4000;

struct FetchBudget {
  uint64_t unit_bytes = 1 << 20;  // What a next unit is likely to take.
  TrafficToday traffic{};
  bool server_is_local = false;
  uint64_t kept_bytes = 0;   // Of samples on the disk that belong to no lease.
  double fetched_share = 1;  // Of a unit's bytes, as packing and recipes have left it of late.
};

struct FetchPlan {
  std::map<std::string, uint32_t> wanted;  // By device.
  bool urgent = false;                     // Waiting would leave a device or the owner idle.
  // Units that were leased for devices that are failing or gone, beyond what the others can use.
  uint32_t surplus = 0;
  std::string limit;              // The preference that holds the fetching back, if one does.
  bool short_of_traffic = false;  // At this pace, the day's allowance will not last the day.
};

FetchPlan plan_fetch(std::span<const RunnerView> workers, const QueueSummary& queue,
                     const Preferences& preferences, const FetchBudget& budget);

// Past the default limit, a local server goes on giving work, and must give the samples too.
bool may_use_mirrors(const Preferences& preferences, const FetchBudget& budget);

// It doubles up to the longest, and is spread at random, so that a fleet does not return at once.
Duration retry_wait(int failures_in_a_row, const Timings& timings, std::mt19937& random);

inline constexpr double kCoolingMarginC = 8;

struct RestConditions {
  bool paused = false;
  bool on_battery = false;
  std::chrono::system_clock::time_point date;
  std::optional<double> temperature_c;
  bool wanted_by_others = false;
};

// Empty if the device may work. `hot` is the device's, and is kept from one call to the next: a
// card that reached the limit rests until it is seen to be kCoolingMarginC under it.
std::string reason_to_rest(const Preferences& preferences, const RestConditions& conditions,
                           bool& hot);

// Whether a program other than a Chirpgrid worker is at work on a GPU. A desktop that only shows
// its windows is not.
bool others_are_working(std::span<const GpuProcess> processes, const std::set<int>& worker_pids);

// For a card whose driver does not list other users' programs. While no worker is on it, its load
// is all theirs. While one is, a game shows by the memory that it takes. `quiet_bytes` is the
// card's, and is kept from one call to the next: the memory in use when it was last seen idle.
bool unlisted_programs_are_working(const GpuSensors& sensors, const std::set<int>& worker_pids,
                                   uint64_t& quiet_bytes);

// None if the CPU finishes more units than its load costs the GPUs, by the speeds seen so far.
Rest rest_beside_gpus(std::span<const RunnerView> workers);
// The same for an integrated GPU, whose load also costs the CPU.
Rest rest_of_integrated_gpu(const Device& gpu, std::span<const RunnerView> workers);

// How long to rest after working so long.
Duration rest_for_time_share(Duration worked, double time_share_percent);

}  // namespace chirpgrid
