// From a leaderboard request to its rows.

#pragma once

#include <string>

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"
#include "server/leaderboard/standings.h"

namespace chirpgrid::server {

// All of these throw Refusal.
store::Board stored_board(v1::GetLeaderboardRequest::Board board);

// All projects for an empty name, and for the name of the only one.
ProjectId project_scope(sqlite::Database& db, const std::string& name);

v1::GetLeaderboardResponse read_board_page(sqlite::Database& db, Standings& standings,
                                           const v1::GetLeaderboardRequest& request, Time now);

// Answers `around_caller` with an `around_id`.
void centre_on_host(sqlite::Database& db, const Host& host, v1::GetLeaderboardRequest& request);

// Throws Refusal.
v1::GetHistoryResponse read_credit_history(sqlite::Database& db,
                                           const v1::GetHistoryRequest& request, Time now);

}  // namespace chirpgrid::server
