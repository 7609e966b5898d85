// The pictures of whole recordings. Ranges are the JSON of a Selection.

#pragma once

#include <string>

#include "chirpgrid/v1/overview.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

bool has_overview(sqlite::Database& db, RecordingId recording, const std::string& ranges);
// It replaces an earlier one, and does nothing if the recording has been removed.
void save_overview(sqlite::Database& db, RecordingId recording, const std::string& ranges,
                   const v1::RecordingOverview& overview);
// It has no pictures if none is stored, or if that is damaged.
v1::RecordingOverview overview_of(sqlite::Database& db, RecordingId recording);

}  // namespace chirpgrid::server::store
