// The scheduler's decisions, as pure functions.

#pragma once

#include <optional>
#include <span>

#include "server/policy.h"

namespace chirpgrid::server {

UnitState unit_state(const UnitFacts& facts);

// Nothing until one of its results has been accepted.
std::optional<double> measured_operations_per_s(const Device& device);

// How many units of this size the device may hold, with `backlog` results waiting to be checked.
int lease_cap(const Device& device, double unit_operations, int64_t backlog, const Policy& policy);

// `operations` are all that the device must do before it can report the lease.
Time lease_deadline(const Device& device, double operations, Time now, const Policy& policy);

Device after_good_result(Device device, double operations, Seconds elapsed);
Device after_error(Device device, Time now, const Policy& policy);
Device after_fault(Device device, Time now, const Policy& policy);

enum class HeldLeaseAction : uint8_t { kKeep, kRenew, kCancel };
// `already_paid`: the host's account would get nothing more for the unit.
HeldLeaseAction review_held_lease(const Lease& lease, double fraction_done, bool already_paid);

bool should_park(FailureCounts failures, const Policy& policy);
bool may_lease(const QueuedUnit& unit, bool other_hosts_work, Time now, const Policy& policy);

// Whether an idle device should get a second copy of a unit that somebody is slow with.
bool should_double(const Lease& lease, const Device& idle, Time now, const Policy& policy);

Distance distance_between(const DeviceIdentity& a, const DeviceIdentity& b);
// Whether the device is, or stands in for, one that gave one of these results.
bool has_searched(const DeviceIdentity& device, std::span<const ResultRow> results);
bool may_replicate(const WantedReplica& replica, const DeviceIdentity& device, Time now,
                   const Policy& policy);
// `chance` is uniform in [0, 1).
bool needs_replica(const Device& device, int replicas_under_way, double chance,
                   const Policy& policy);

// How long a host with nothing to do should stay away. It grows with the fleet, so that idle hosts
// cannot swamp the server, and is spread so that they do not come back together.
Seconds idle_wait(int64_t hosts, double chance, const Policy& policy);

}  // namespace chirpgrid::server
