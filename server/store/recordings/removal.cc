#include "server/store/recordings/removal.h"

#include "server/store/recordings/recordings.h"
#include "server/store/rows.h"
#include "server/store/signals/signal_pieces.h"

namespace chirpgrid::server::store {

std::vector<UnitId> units_to_remove(sqlite::Database& db, RecordingId recording) {
  return all_rows<UnitId>(db.query(
      "SELECT unit_id FROM searches JOIN recording_units ON search_id = id WHERE recording_id = ?",
      recording));
}

std::vector<UnitId> units_to_remove(sqlite::Database& db, ProjectId project) {
  return all_rows<UnitId>(
      db.query("SELECT id FROM units JOIN unit_inputs ON unit_id = id "
               "WHERE project_id = ? AND (state != 6 OR samples_sha256 != '')",
               project));
}

int64_t withdraw_unit(sqlite::Database& db, UnitId unit) {
  db.run(
      "UPDATE units SET state = 6, cancelled = 1, parked = 0, unearned = 0, result_id = NULL "
      "WHERE id = ?",
      unit);
  db.run("DELETE FROM unmerged_units WHERE unit_id = ?", unit);
  // The same samples, added again, then make a new unit.
  db.run("UPDATE unit_inputs SET digest = 'removed ' || unit_id WHERE unit_id = ?", unit);
  db.run("DELETE FROM wanted_replicas WHERE unit_id = ?", unit);
  db.run("UPDATE leases SET state = 3 WHERE unit_id = ? AND state = 0", unit);
  db.run("UPDATE leases SET state = 3 WHERE unit_id = ? AND state = 1", unit);
  db.run("DELETE FROM checks WHERE result_id IN (SELECT id FROM results WHERE unit_id = ?)", unit);
  return db.run(
      "UPDATE results SET state = 3, reason = 'the operator removed its unit' "
      "WHERE unit_id = ? AND state = 0",
      unit);
}

std::vector<std::string> sample_hashes_of(sqlite::Database& db, UnitId unit) {
  return all_rows<std::string>(
      db.query("SELECT samples_sha256 FROM unit_inputs WHERE unit_id = ?1 AND samples_sha256 != '' "
               "UNION ALL SELECT samples_sha256 FROM test_units WHERE unit_id = ?1 "
               "UNION ALL SELECT recorded_sha256 FROM unit_cleanings "
               "WHERE unit_id = ?1 AND recorded_sha256 NOT NULL",
               unit));
}

void erase_unit(sqlite::Database& db, UnitId unit) {
  for (const SignalId signal : retire_pieces(db, unit)) delete_signal(db, signal);
  delete_retired_pieces(db, unit);
  db.run("DELETE FROM result_records WHERE result_id IN (SELECT id FROM results WHERE unit_id = ?)",
         unit);
  db.run("DELETE FROM unit_failures WHERE unit_id = ?", unit);
  db.run("DELETE FROM unit_recipes WHERE unit_id = ?", unit);
  db.run("DELETE FROM unit_sources WHERE unit_id = ?", unit);
  db.run("DELETE FROM unit_cleanings WHERE unit_id = ?", unit);
  db.run("DELETE FROM recording_units WHERE unit_id = ?", unit);
  db.run(
      "UPDATE unit_inputs SET name = 'removed', samples_sha256 = '', samples_size_bytes = 0, "
      "file_size_bytes = 0, settings = x'' WHERE unit_id = ?",
      unit);
}

int64_t count_signals_of(sqlite::Database& db, RecordingId recording) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM signals WHERE recording_id = ?", recording));
}

int64_t count_signals_of(sqlite::Database& db, ProjectId project) {
  return only_row<int64_t>(db.query("SELECT count(*) FROM signals WHERE project_id = ?", project));
}

void delete_searches_and_streams(sqlite::Database& db, RecordingId recording) {
  db.run(
      "DELETE FROM search_ranges WHERE search_id IN "
      "(SELECT id FROM searches WHERE recording_id = ?)",
      recording);
  db.run("DELETE FROM searches WHERE recording_id = ?", recording);
  db.run("DELETE FROM recording_overviews WHERE recording_id = ?", recording);
  db.run("DELETE FROM kept_rows WHERE recording_id = ?", recording);
  db.run("DELETE FROM recording_streams WHERE recording_id = ?", recording);
}

void delete_recording(sqlite::Database& db, RecordingId recording) {
  delete_searches_and_streams(db, recording);
  db.run("DELETE FROM recordings WHERE id = ?", recording);
}

void delete_project(sqlite::Database& db, ProjectId project) {
  for (const RecordingRow& recording : recordings_of(db, project)) {
    delete_recording(db, recording.id);
  }
  db.run("DELETE FROM frequency_masks WHERE project_id = ?", project);
  db.run("DELETE FROM project_settings WHERE project_id = ?", project);
  // No other project's name can hold a space.
  db.run(
      "UPDATE projects SET removed = 1, description = '', "
      "name = format('%s (removed, %d)', name, id) WHERE id = ? AND NOT removed",
      project);
}

}  // namespace chirpgrid::server::store
