// Units whose stored settings, cleaning or standing result can no longer be parsed.

#pragma once

#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

std::vector<UnitId> damaged_units(sqlite::Database& db);
// Only those whose signals are still to be found.
std::vector<UnitId> damaged_unmerged_units(sqlite::Database& db);

// One line for the operator.
std::string describe_damage(sqlite::Database& db, UnitId unit);

}  // namespace chirpgrid::server::store
