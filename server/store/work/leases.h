// Leases, the replicas that wait for one, and how many an account holds.

#pragma once

#include <optional>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/store/work/units.h"

namespace chirpgrid::server::store {

// Ids count microseconds, so that none comes again after a purge or the restore of a backup, when
// a client may still hold the old lease.
LeaseId insert_lease(sqlite::Database& db, const Lease& lease);
// Writes its state, deadline, progress and whether it is unearned.
void update_lease(sqlite::Database& db, const Lease& lease);
// For the error rates of models and drivers.
void set_device_failed(sqlite::Database& db, LeaseId lease);

std::optional<Lease> find_lease(sqlite::Database& db, HostId host, LeaseId id);
std::vector<Lease> active_leases_of(sqlite::Database& db, HostId host);
std::vector<Lease> overdue_leases(sqlite::Database& db, Time now, int limit);
// Of the queue's `limit` oldest leased units, the leases of those that have just one.
std::vector<Lease> lone_leases(sqlite::Database& db, const Queue& queue, int limit);
int64_t delete_finished_leases(sqlite::Database& db, Time issued_before, int limit);

void insert_wanted_replica(sqlite::Database& db, UnitId unit, DeviceId original,
                           Distance best_distance, Time now);
void set_replica_taken(sqlite::Database& db, UnitId unit, bool taken, Time now);
void delete_wanted_replica(sqlite::Database& db, UnitId unit);
// Those that nobody has held since then.
void delete_open_replicas(sqlite::Database& db, Time wanted_before);
std::optional<WantedReplica> wanted_replica(sqlite::Database& db, UnitId unit);
int count_wanted_replicas(sqlite::Database& db, DeviceId original, int limit);
// The `limit` oldest, which are the least choosy, and then as many of the newest.
std::vector<WantedReplica> open_replicas(sqlite::Database& db, const Queue& queue, int limit);

// What accounts hold, against what their accepted work has earned.

AccountRecord account_record(sqlite::Database& db, AccountId account);

// A unit that waits for nothing but unearned leases.
struct UnearnedUnit {
  UnitId unit{};
  Time since;
  bool is_replica = false;
};

int64_t count_unearned_units(sqlite::Database& db, ProjectId project);
// The longest held first, without those that the account holds itself.
std::vector<UnearnedUnit> unearned_units(sqlite::Database& db, const Queue& queue,
                                         AccountId account, int limit);

}  // namespace chirpgrid::server::store
