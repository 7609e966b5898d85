// What accounts hold, against what their accepted work has earned.

#pragma once

#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/store/work/units.h"

namespace chirpgrid::server::store {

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
