// The recordings of some projects, for the site's list.

#pragma once

#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// The newest first.
std::vector<RecordingId> page_of_recordings(sqlite::Database& db,
                                            const std::vector<ProjectId>& projects, int64_t offset,
                                            int64_t limit);
int64_t count_recordings(sqlite::Database& db, const std::vector<ProjectId>& projects);

}  // namespace chirpgrid::server::store
