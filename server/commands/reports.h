// What the commands print, as a table or as JSON, on standard output.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/commands/add.h"

namespace chirpgrid::server {

void print_added(const AddSummary& summary, const std::string& project, bool json);
void print_status(sqlite::Database& db, bool json);
void print_leaderboard(sqlite::Database& db, const v1::GetLeaderboardRequest& request, bool json);
void print_hosts(sqlite::Database& db, std::optional<int64_t> account, int limit, bool json);
void print_parked(sqlite::Database& db, const std::string& project, bool json);
void print_blocks(sqlite::Database& db, bool json);
void print_recalled(int64_t results, bool json);
void print_faults(const std::vector<std::string>& faults, bool json);

}  // namespace chirpgrid::server
