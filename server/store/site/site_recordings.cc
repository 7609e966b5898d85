#include "server/store/site/site_recordings.h"

#include "server/store/rows.h"
#include "server/store/signals/signal_pieces.h"

namespace chirpgrid::server::store {

std::vector<RecordingId> page_of_recordings(sqlite::Database& db,
                                            const std::vector<ProjectId>& projects, int64_t offset,
                                            int64_t limit) {
  return all_rows<RecordingId>(
      db.query("SELECT id FROM recordings WHERE project_id IN (SELECT value FROM json_each(?)) "
               "ORDER BY id DESC LIMIT ? OFFSET ?",
               ids_json(projects), limit, offset));
}

int64_t count_recordings(sqlite::Database& db, const std::vector<ProjectId>& projects) {
  return only_row<int64_t>(db.query(
      "SELECT count(*) FROM recordings WHERE project_id IN (SELECT value FROM json_each(?))",
      ids_json(projects)));
}

}  // namespace chirpgrid::server::store
