// Very many volunteers with credit, written straight into the tables.

#pragma once

#include <string>
#include <vector>

#include "tests/server/test_bed.h"

namespace chirpgrid::server {

// Each has a host, and one in two a team. All were paid at some time in the 60 days before now, and
// one in ten in a second project too. The ledger must be empty. Their results are not made, so the
// books do not balance.
void add_crowd(TestBed& bed, int64_t accounts);

// GetLeaderboardRequests in text format: the usual ones, and the hardest.
std::vector<std::string> crowd_queries(int64_t accounts);

}  // namespace chirpgrid::server
