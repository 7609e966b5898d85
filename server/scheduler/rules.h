// The scheduler's decisions, as pure functions.

#pragma once

#include <optional>
#include <span>

#include <string_view>
#include "server/base/policy.h"

namespace chirpgrid::server {

UnitState unit_state(const UnitFacts& facts);

// Nothing until one of its results has been accepted.
std::optional<double> measured_operations_per_s(const Device& device);

// How many units of this size the device may hold, with `backlog` results waiting to be checked.
int lease_cap(const Device& device, double unit_operations, int64_t backlog, const Policy& policy);

// Whether the account's accepted work covers this many more leases.
bool has_earned(const AccountRecord& account, int more, const Policy& policy);
// `crowded`: unearned leases take too much of the project, or of the checker.
bool may_hold_more(const AccountRecord& account, bool device_is_idle, bool crowded,
                   const Policy& policy);
bool is_crowded(int64_t unearned_units, int64_t unfinished_units, int64_t backlog,
                const Policy& policy);
// Whether the account may have a copy of a unit that others have held unearned for so long.
bool may_take_over(const AccountRecord& account, Seconds held_for, bool is_replica,
                   const Policy& policy);

// `operations` are all that the device must do before it can report the lease.
Time lease_deadline(const Device& device, double operations, Time now, const Policy& policy);

Device after_good_result(Device device, double operations, Seconds elapsed);
Device after_error(Device device, Time now, const Policy& policy);
Device after_fault(Device device, Time now, const Policy& policy);
Device without_trust(Device device);

enum class HeldLeaseAction : uint8_t { kKeep, kRenew, kCancel };
// `already_paid`: the host's account would get nothing more for the unit.
HeldLeaseAction review_held_lease(const Lease& lease, double fraction_done, bool already_paid);

bool should_park(FailureCounts failures, const Policy& policy);
// When an account may try a unit that it has failed on. Nothing if it has failed too often.
std::optional<Time> next_try_at(const OwnFailures& own, bool other_hosts_work,
                                const Policy& policy);

// Whether an idle device should get a second copy of a unit that somebody is slow with.
bool should_double(const Lease& lease, const Device& idle, Time now, const Policy& policy);

Distance distance_between(const DeviceIdentity& a, const DeviceIdentity& b);
// Why a correct result earns nothing, given its unit's other accepted results; empty if it is paid.
std::string_view reason_not_to_pay(const ResultRow& result, std::span<const ResultRow> others,
                                   const Policy& policy);
// Whether the device is, or stands in for, one that gave one of these results.
bool has_searched(const DeviceIdentity& device, std::span<const ResultRow> results);
bool may_replicate(const WantedReplica& replica, const DeviceIdentity& device, Time now,
                   const Policy& policy);
// `chance` is uniform in [0, 1).
bool needs_replica(const Device& device, int replicas_under_way, double chance,
                   const Policy& policy);

bool needs_first_test(const Device& device);
// That the next lease of a device with `holds` is a test unit. `queued` units are left to try.
double first_test_chance(const Device& device, int holds, int queued, const Policy& policy);
double later_test_chance(const Device& device, int holds, const Policy& policy);
// How many test units an account may leave unreported. Each keeps a file on the server's disk.
int64_t most_open_tests(const AccountRecord& account);

// How long a host with nothing to do should stay away. It grows with the fleet, so that idle hosts
// cannot swamp the server, and is spread so that they do not come back together.
Seconds idle_wait(int64_t hosts, double chance, const Policy& policy);

}  // namespace chirpgrid::server
