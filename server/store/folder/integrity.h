#pragma once

#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Each of these gives a line for each kind of fault that it finds.

// Checks that units, results, the ledger and the totals agree with one another.
std::vector<std::string> bookkeeping_faults(sqlite::Database& db);

// Also checks SQLite's own structures, the references between tables, and every sample file.
std::vector<std::string> all_faults(const DataFolder& folder);

// Of the units whose signals are still to be found, those whose stored settings, cleaning or
// standing result can no longer be parsed.
std::vector<UnitId> damaged_unmerged_units(sqlite::Database& db);

// One line for the operator.
std::string describe_damage(sqlite::Database& db, UnitId unit);

}  // namespace chirpgrid::server::store
