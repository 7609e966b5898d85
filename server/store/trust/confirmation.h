// Which results could still be leaving something out, and which a fault takes back.

#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// Whether the standing result of the unit `u` is unconfirmed: no replica agrees with it, and either
// one is still wanted, or its device has passed no test unit and fewer than ?1 replicas.
inline constexpr std::string_view kIsUnconfirmedSql = R"sql(
  EXISTS (SELECT 1 FROM results r JOIN devices d ON d.id = r.device_id
    WHERE r.id = u.result_id AND NOT confirmed AND ((passed_tests = 0 AND good_replicas < ?1)
      OR EXISTS (SELECT 1 FROM wanted_replicas WHERE unit_id = u.id))))sql";

std::map<ProjectId, int64_t> count_unconfirmed_units(sqlite::Database& db, int probation_replicas);

// A passed test unit, or a result that a replica agrees with. A replica from its own account counts
// only on the operator's machine, since devices can be made up.
bool is_vouched_for(sqlite::Database& db, ResultId result);

// Lists the device's accepted results that nothing vouches for, back to the last before `fault`
// that something does.
void doubt_results(sqlite::Database& db, DeviceId device, ResultId fault);
// Takes back what replicas said for the device's results since it last passed a test unit.
void discount_replicas_of(sqlite::Database& db, DeviceId device);
// Lists those of the account's devices that have never passed a test unit, and too few replicas.
void doubt_results_on_probation(sqlite::Database& db, AccountId account, int probation_replicas);
// Takes some off that list.
std::vector<ResultId> take_doubts(sqlite::Database& db, int limit);

}  // namespace chirpgrid::server::store
