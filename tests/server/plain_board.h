// The slow, obvious twin of the leaderboards.

#pragma once

#include <string>

#include "server/leaderboard/leaderboards.h"

namespace chirpgrid::server {

// Compares every board, order and project with sums over the ledger. Empty if all agree.
std::string leaderboard_fault(sqlite::Database& db, Leaderboards& boards, Time now);

}  // namespace chirpgrid::server
