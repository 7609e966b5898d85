// Where in a recording's units and streams a signal lies.

#pragma once

#include <vector>

#include "common/sqlite.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid::server::store {

// The units that hold its strongest moment: its own, and then others of its polarisation.
std::vector<UnitId> units_holding(sqlite::Database& db, const SignalRow& row);

// The place of a recording's unit's stream in RecordingDescription::streams.
size_t stream_index_of(sqlite::Database& db, UnitId unit);

}  // namespace chirpgrid::server::store
