#pragma once

#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Each of these gives a line for each kind of fault that it finds.

// Whether units, results, the ledger and the totals tell one story.
std::vector<std::string> bookkeeping_faults(sqlite::Database& db);

// That, and SQLite's own structures, the references between tables, and every sample file.
std::vector<std::string> all_faults(const DataFolder& folder);

}  // namespace chirpgrid::server::store
