// Honest hosts work off a project by a simulated clock, beside accounts that try to stall it. The
// scheduler, the store and the checker are the real ones.

#pragma once

#include <cstdint>

#include "server/base/records.h"

namespace chirpgrid::server {

struct Siege {
  uint64_t seed = 1;
  int units = 1200;
  Seconds unit_time{30};  // On each honest device.
  int honest_accounts = 6;
  int hosts_per_account = 2;
  int devices_per_host = 2;
  // New accounts that are there first. They take turns at sitting on leases with made-up progress,
  // handing them back to take them again, failing them, and reporting rubbish.
  int attackers = 0;
};

struct SiegeOutcome {
  Seconds time_to_finish{};      // Or the time at which the simulation gave up.
  Seconds time_to_full_speed{};  // When every honest device first had a unit at once.
  int64_t done = 0;
  int64_t most_parked = 0;
};

SiegeOutcome simulate_siege(const Siege& siege);

}  // namespace chirpgrid::server
