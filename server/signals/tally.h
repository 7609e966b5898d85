// The work behind a list of signals: what is searched, and what the list may therefore lack.

#pragma once

#include <limits>

#include "workunits/signals/coverage/coverage.h"
#include "workunits/signals/signal_query.h"

namespace chirpgrid::server {

struct WorkTally {
  UnitTally units;                       // With those that were added as files.
  std::vector<SearchCoverage> searches;  // The oldest first.
  double max_drift_hz_per_s = 0;         // Of the work that has results, or else of all.
  // Units that were not read. They count by their state, but nothing else is known of them.
  int64_t unread_units = 0;

  [[nodiscard]] bool leaves_something_out() const;
};

// Of the query's projects and recording, whatever its other filters. It reads the newest units
// first, and no more than `most_units`.
WorkTally tally_work(sqlite::Database& db, const SignalQuery& query,
                     int64_t most_units = std::numeric_limits<int64_t>::max());

}  // namespace chirpgrid::server
