#include "server/store/recordings/overviews.h"

namespace chirpgrid::server::store {

bool has_overview(sqlite::Database& db, RecordingId recording, const std::string& ranges) {
  return db
      .integer("SELECT 1 FROM recording_overviews WHERE recording_id = ? AND ranges = ?", recording,
               ranges)
      .has_value();
}

void save_overview(sqlite::Database& db, RecordingId recording, const std::string& ranges,
                   const v1::RecordingOverview& overview) {
  const std::string bytes = overview.SerializeAsString();
  db.run("INSERT OR REPLACE INTO recording_overviews SELECT id, ?, ? FROM recordings WHERE id = ?",
         ranges, sqlite::Blob{bytes}, recording);
}

v1::RecordingOverview overview_of(sqlite::Database& db, RecordingId recording) {
  sqlite::Rows rows =
      db.query("SELECT overview FROM recording_overviews WHERE recording_id = ?", recording);
  v1::RecordingOverview overview;
  if (!rows.next() || !overview.ParseFromString(rows.text(0))) return {};
  return overview;
}

}  // namespace chirpgrid::server::store
