// What the server's searches have covered, from its database.

#pragma once

#include <limits>

#include "common/sqlite.h"
#include "workunits/signals/catalogue.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid::server {

// It reads each of the search's units once. A damaged one counts as unsearched.
SearchCoverage coverage_of(sqlite::Database& db, const NamedSearch& search);

// Of the query's projects and recording, whatever its other filters. It reads the newest units
// first, and no more than `most_units`.
WorkTally tally_work(sqlite::Database& db, const SignalQuery& query,
                     int64_t most_units = std::numeric_limits<int64_t>::max());

}  // namespace chirpgrid::server
