// How much work to ask for, and when to try again. These rules read no clock.

#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <string>

#include "client/daemon/devices/runner_view.h"
#include "client/daemon/surroundings.h"
#include "client/settings.h"
#include "client/state/traffic_meter.h"
#include "client/state/work_queue.h"

namespace chirpgrid {

inline constexpr uint32_t kLeastUnitsForWorker = 2;  // One to search, and one to prepare.
inline constexpr uint32_t kMostUnitsHeld = 4000;

struct FetchBudget {
  uint64_t unit_bytes = 1 << 20;  // What a next unit is likely to take.
  TrafficToday traffic{};
  bool server_is_local = false;
};

struct FetchPlan {
  std::map<std::string, uint32_t> wanted;  // By device.
  bool urgent = false;                     // Waiting would leave a device or the owner idle.
  // Units that were leased for devices that are failing or gone, beyond what the others can use.
  uint32_t surplus = 0;
  std::string limit;  // The preference that holds the fetching back, if one does.
};

FetchPlan plan_fetch(std::span<const RunnerView> workers, const QueueSummary& queue,
                     const Preferences& preferences, const FetchBudget& budget);

// Past the default limit, a local server goes on giving work, and must give the samples too.
bool may_use_mirrors(const Preferences& preferences, const FetchBudget& budget);

// It doubles up to the longest, and is spread at random, so that a fleet does not return at once.
Duration retry_wait(int failures_in_a_row, const Timings& timings, std::mt19937& random);

}  // namespace chirpgrid
