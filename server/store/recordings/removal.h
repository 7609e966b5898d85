// Removing units, recordings and projects. Results' rows and the ledger stay, and so does credit.
//
// Signals join the units of a recording, so all of them are withdrawn before any is erased. Between
// the two steps nothing leases, checks or merges a unit.

#pragma once

#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// Those that are not erased yet.
std::vector<UnitId> units_to_remove(sqlite::Database& db, RecordingId recording);
std::vector<UnitId> units_to_remove(sqlite::Database& db, ProjectId project);

// Ends its leases, and withdraws its unchecked results without blame. Counts those results.
int64_t withdraw_unit(sqlite::Database& db, UnitId unit);
std::vector<std::string> sample_hashes_of(sqlite::Database& db, UnitId unit);
// For a withdrawn unit: deletes its detections, its settings and each signal that it has a part in.
void erase_unit(sqlite::Database& db, UnitId unit);

int64_t count_signals_of(sqlite::Database& db, RecordingId recording);
int64_t count_signals_of(sqlite::Database& db, ProjectId project);

// The rest are for a recording or project that has no units to remove.
void delete_searches_and_streams(sqlite::Database& db, RecordingId recording);
void delete_recording(sqlite::Database& db, RecordingId recording);
// Its name becomes free.
void delete_project(sqlite::Database& db, ProjectId project);

}  // namespace chirpgrid::server::store
