#include "server/store/work/units.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

bool insert_unit(sqlite::Database& db, const NewUnit& unit, Time now) {
  if (unit_with_digest(db, unit.digest)) return false;
  const UnitInput& input = unit.input;
  db.run("INSERT INTO units (project_id, analysis, operations) VALUES (?, ?, ?)", unit.project,
         unit.analysis, input.operations);
  db.run("INSERT INTO unit_inputs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", db.last_insert_id(),
         input.name, unit.digest, input.samples_sha256, input.samples_size_bytes,
         input.max_result_bytes, unix_s(now), sqlite::Blob{input.settings}, unit.file_size_bytes);
  return true;
}

std::optional<UnitId> unit_with_digest(sqlite::Database& db, const std::string& digest) {
  return first_row<UnitId>(db.query("SELECT unit_id FROM unit_inputs WHERE digest = ?", digest));
}

bool unit_exists(sqlite::Database& db, UnitId unit) {
  return db.exists("SELECT 1 FROM units WHERE id = ? AND state != 6", unit);
}

UnitInput unit_input(sqlite::Database& db, UnitId unit, TestId test) {
  return only_row<UnitInput>(
      db.query("SELECT i.name, p.name, settings, "
               "iif(?2, (SELECT samples_sha256 FROM test_units WHERE id = ?2), samples_sha256), "
               "samples_size_bytes, max_result_bytes, operations "
               "FROM units u JOIN unit_inputs i ON i.unit_id = u.id "
               "JOIN projects p ON p.id = u.project_id WHERE u.id = ?1",
               unit, test));
}

UnitFacts unit_facts(sqlite::Database& db, UnitId unit) {
  return only_row<UnitFacts>(db.query(
      "SELECT state, result_id IS NOT NULL, "
      "EXISTS (SELECT 1 FROM results WHERE unit_id = ?1 AND state = 0), "
      "EXISTS (SELECT 1 FROM leases WHERE unit_id = ?1 AND state = 0), parked, cancelled, "
      "EXISTS (SELECT 1 FROM leases l WHERE unit_id = ?1 AND state = 0 AND NOT l.unearned), "
      "unearned FROM units WHERE id = ?1",
      unit));
}

void set_unit_state(sqlite::Database& db, UnitId unit, UnitState state, bool is_unearned,
                    Time now) {
  db.run(
      "UPDATE units SET state = ?1, was_leased = was_leased OR ?1 = 1, unearned = ?2, "
      "unearned_since = coalesce(unearned_since, iif(?2, ?3, NULL)) WHERE id = ?4",
      state, is_unearned, unix_s(now), unit);
}

std::optional<ResultId> standing_result(sqlite::Database& db, UnitId unit) {
  return first_row<ResultId>(
      db.query("SELECT result_id FROM units WHERE id = ? AND result_id IS NOT NULL", unit));
}

void set_standing_result(sqlite::Database& db, UnitId unit, std::optional<ResultId> result) {
  db.run(
      "UPDATE units SET result_id = ?, parked = 0, "
      "unearned_since = iif(unearned, unearned_since, NULL) WHERE id = ?",
      result, unit);
}

// In these three, "state != 3" lets SQLite use the partial index.
std::vector<Queue> queues_with_units(sqlite::Database& db, ProjectId project) {
  std::vector<Queue> queues;
  while (const std::optional<std::string> analysis = first_row<std::string>(db.query(
             "SELECT analysis FROM units WHERE project_id = ? AND state = 0 AND state != 3 "
             "AND analysis > ? ORDER BY analysis LIMIT 1",
             project, queues.empty() ? std::string() : queues.back().analysis))) {
    queues.push_back({project, *analysis});
  }
  return queues;
}

int count_queued_units(sqlite::Database& db, const Queue& queue, int limit) {
  return only_row<int>(
      db.query("SELECT count(*) FROM (SELECT 1 FROM units "
               "WHERE project_id = ? AND state = 0 AND state != 3 AND analysis = ? LIMIT ?)",
               queue.project, queue.analysis, limit));
}

std::optional<QueuedUnit> find_queued_unit(sqlite::Database& db, const Queue& queue,
                                           AccountId account, int skipped, int limit,
                                           const std::function<bool(const QueuedUnit&)>& wanted) {
  sqlite::Rows rows = db.query(
      "SELECT id, available_at, "
      "EXISTS (SELECT 1 FROM unit_failures WHERE unit_id = units.id AND account_id = ?) "
      "FROM units WHERE project_id = ? AND state = 0 AND state != 3 AND analysis = ? "
      "ORDER BY available_at, id LIMIT ? OFFSET ?",
      account, queue.project, queue.analysis, limit, skipped);
  for (QueuedUnit unit; rows.next();) {
    read_value(rows, unit);
    if (wanted(unit)) return unit;
  }
  return std::nullopt;
}

}  // namespace chirpgrid::server::store
