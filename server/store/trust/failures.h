// Units' failures: errors that hosts report, and wrong results.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

void insert_failure(sqlite::Database& db, UnitId unit, HostId host, std::string_view reason,
                    bool counts, Time now);

// These two are of the failures that count.
FailureCounts count_failures(sqlite::Database& db, UnitId unit);
int64_t count_failures(sqlite::Database& db, AccountId account);

OwnFailures own_failures(sqlite::Database& db, UnitId unit, const DeviceIdentity& device);
bool has_failed_on(sqlite::Database& db, UnitId unit, HostId host);

// The unit goes behind those that are available sooner.
void hold_back_unit(sqlite::Database& db, UnitId unit, Time available_at);
void set_parked(sqlite::Database& db, UnitId unit, bool parked);

void forget_failures(sqlite::Database& db, UnitId unit);
// Forgets the host's failures that count, and returns their units.
std::vector<UnitId> forget_failures_of(sqlite::Database& db, HostId host);
void forget_uncounted_failures(sqlite::Database& db, ProjectId project);
void forget_uncounted_failures(sqlite::Database& db, Time before, int limit);
int64_t count_queued_units_with_uncounted_failures(sqlite::Database& db, ProjectId project);

struct ParkedUnit {
  UnitId id{};
  std::string name;
  std::vector<std::string> reasons;
};
std::vector<ParkedUnit> parked_units(sqlite::Database& db, const Project& project);

}  // namespace chirpgrid::server::store
