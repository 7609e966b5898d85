// What the commands print, as a table or as JSON, on standard output.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"

namespace chirpgrid::server {

void print_status(sqlite::Database& db, bool json);
void print_hosts(sqlite::Database& db, std::optional<int64_t> account, int limit, bool json);
void print_parked(sqlite::Database& db, const std::string& project, bool json);
void print_blocks(sqlite::Database& db, bool json);
void print_recalled(int64_t results, bool json);
void print_retried(int64_t units, bool json);
void print_backup(const std::string& folder, const std::vector<std::string>& faults, bool json);
void print_faults(const std::vector<std::string>& faults, bool json);

}  // namespace chirpgrid::server
