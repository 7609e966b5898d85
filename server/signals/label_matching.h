// Keeps labels on their signals where an id is not enough: after a split, and when a signal that
// was recalled, corrected or removed comes back under a new id.

#pragma once

#include <set>

#include "common/sqlite.h"
#include "workunits/signals/ids.h"

namespace chirpgrid::server {

// Gives each unsettled label to the signal that lies where its own did, if one of these does. Its
// own signal goes first, and keeps it if no other fits.
void settle_labels(sqlite::Database& db, const std::set<SignalId>& changed);

}  // namespace chirpgrid::server
