// The recordings that are scans of cadences, and what events are measured in.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/recordings/recordings.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/events/unit_row.h"

namespace chirpgrid::server::store {

std::vector<RecordingId> recordings_in_cadences(sqlite::Database& db);

struct StoredScanUnit : StoredUnit {
  bool is_searched = false;  // Its result stands, and has been merged into signals.
};
// Without their records.
std::vector<StoredScanUnit> scan_units(sqlite::Database& db, RecordingId recording);
int polarisation_of(sqlite::Database& db, UnitId unit);

// Their values must be whole numbers of `step`, from -127 to 127.
void replace_kept_rows(sqlite::Database& db, RecordingId recording,
                       const std::vector<UnitRow>& rows, float step);
std::vector<UnitRow> kept_rows(sqlite::Database& db, RecordingId recording, float step);

}  // namespace chirpgrid::server::store
