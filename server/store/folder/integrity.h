#pragma once

#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Each of these gives a line for each kind of fault that it finds.

// Checks that units, results, the ledger and the totals agree with one another.
std::vector<std::string> bookkeeping_faults(sqlite::Database& db);

// Also checks SQLite's own structures, the references between tables, and every sample file.
std::vector<std::string> all_faults(const DataFolder& folder);

}  // namespace chirpgrid::server::store
