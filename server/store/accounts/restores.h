// What a server needs in order to go on from a backup.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

void mark_as_backup(sqlite::Database& copy, Time made_at);

struct Restore {
  Time backup_made_at;
  Time first_served_at;
};
// Nothing unless this database began as a backup.
std::optional<Restore> note_serving(sqlite::Database& db, Time now);

// A unit's digest names it in any copy of the database, which its id does not.
std::string digest_of_leased_unit(sqlite::Database& db, LeaseId lease);

struct DigestedUnit {
  UnitId id{};
  std::string digest;
};
// Those whose results are still welcome.
std::vector<DigestedUnit> units_with_samples(sqlite::Database& db, std::string_view sha256);

bool is_lease_id_taken(sqlite::Database& db, LeaseId id);
Time time_of_lease_id(LeaseId id);
// As an expired one, which holds no unit but may be reported.
void reinsert_lease(sqlite::Database& db, LeaseId id, UnitId unit, const Device& device);

}  // namespace chirpgrid::server::store
