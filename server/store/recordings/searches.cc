#include "server/store/recordings/searches.h"

#include <fmt/ranges.h>

#include "server/store/rows.h"
#include "server/store/trust/confirmation.h"

namespace chirpgrid::server::store {
namespace {

constexpr std::string_view kNamedSearches = R"sql(
  SELECT s.id, r.id, r.name, p.name, settings, cancelled,
    NOT EXISTS (SELECT 1 FROM search_ranges WHERE search_id = s.id AND streams_added < streams),
    (SELECT sum(max(units, streams)) FROM search_ranges WHERE search_id = s.id)
  FROM searches s CROSS JOIN recordings r ON r.id = recording_id
  CROSS JOIN projects p ON p.id = r.project_id)sql";

// Of units u, after their state and whether they are unconfirmed.
constexpr std::string_view kWorkColumns = R"sql(
  (SELECT settings FROM unit_inputs WHERE unit_id = u.id),
  (SELECT records FROM result_records WHERE result_id = u.result_id))sql";

}  // namespace

std::string project_settings(sqlite::Database& db, ProjectId project) {
  return first_row<std::string>(
             db.query("SELECT settings FROM project_settings WHERE project_id = ?", project))
      .value_or("{}");
}

void set_project_settings(sqlite::Database& db, ProjectId project, const std::string& settings) {
  db.run("INSERT OR REPLACE INTO project_settings VALUES (?, ?)", project, settings);
}

SearchId save_search(sqlite::Database& db, RecordingId recording, const std::string& settings,
                     bool as_newest, Time now) {
  const std::optional<int64_t> id = db.integer(
      "INSERT INTO searches (id, recording_id, settings, added_at) VALUES ((SELECT 1 + "
      "max(search_id, coalesce((SELECT max(id) FROM searches), 0)) FROM highest_removed_ids), "
      "?1, ?2, ?3) "
      "ON CONFLICT DO UPDATE SET cancelled = 0, added_at = iif(?4 OR cancelled, ?3, added_at) "
      "RETURNING id",
      recording, settings, unix_s(now), as_newest);
  return SearchId{id.value()};
}

bool is_cancelled(sqlite::Database& db, SearchId search) {
  return first_row<bool>(db.query("SELECT cancelled FROM searches WHERE id = ?", search))
      .value_or(true);
}

RangeProgress save_search_range(sqlite::Database& db, SearchId search, const std::string& ranges,
                                int64_t streams, int64_t units) {
  db.run(
      "INSERT INTO search_ranges (search_id, ranges, streams, units) VALUES (?, ?, ?, ?) "
      "ON CONFLICT DO NOTHING",
      search, ranges, streams, units);
  return only_row<RangeProgress>(
      db.query("SELECT id, streams_added FROM search_ranges WHERE search_id = ? AND ranges = ?",
               search, ranges));
}

void set_range_progress(sqlite::Database& db, const RangeProgress& progress) {
  db.run("UPDATE search_ranges SET streams_added = max(streams_added, ?) WHERE id = ?",
         progress.streams_added, progress.id);
}

std::string latest_ranges(sqlite::Database& db, RecordingId recording) {
  return first_row<std::string>(
             db.query("SELECT ranges FROM search_ranges r JOIN searches s ON s.id = search_id "
                      "WHERE recording_id = ? ORDER BY added_at DESC, r.id DESC LIMIT 1",
                      recording))
      .value_or("{}");
}

void save_recording_unit(sqlite::Database& db, const RecordingUnit& unit) {
  db.run(
      "INSERT INTO recording_units (unit_id, search_id, stream_id, start_s, duration_s, low_hz, "
      "high_hz, analysis_share) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET freed = "
      "0, "
      "low_hz = min(low_hz, excluded.low_hz), high_hz = max(high_hz, excluded.high_hz)",
      unit.unit, unit.search, unit.stream, unit.start_s, unit.duration_s, unit.low_hz, unit.high_hz,
      unit.analysis_share);
  db.run("UPDATE units SET cancelled = 0 WHERE id = ? AND cancelled", unit.unit);
}

std::vector<ListedUnit> units_of_search(sqlite::Database& db, SearchId search) {
  return all_rows<ListedUnit>(
      db.query("SELECT id, search_id, stream_id, start_s, duration_s, low_hz, high_hz, "
               "analysis_share, name, state "
               "FROM recording_units JOIN unit_inputs USING (unit_id) JOIN units ON id = unit_id "
               "WHERE search_id = ? AND state != 6 ORDER BY id",
               search));
}

UnitsByState count_units_by_state(sqlite::Database& db, SearchId search) {
  UnitsByState units{};
  sqlite::Rows rows = db.query(
      "SELECT state, count(*) FROM recording_units JOIN units ON id = unit_id "
      "WHERE search_id = ? AND state != 6 GROUP BY state",
      search);
  while (rows.next()) units.at(static_cast<size_t>(rows.integer(0))) = rows.integer(1);
  return units;
}

std::vector<NamedSearch> searches_of(sqlite::Database& db, RecordingId recording) {
  return all_rows<NamedSearch>(
      db.query(fmt::format("{} WHERE recording_id = ? ORDER BY s.added_at, s.id", kNamedSearches),
               recording));
}

int64_t count_freed_units(sqlite::Database& db, SearchId search) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM recording_units WHERE search_id = ? AND freed", search));
}

int64_t kept_bytes(sqlite::Database& db, SearchId search) {
  return kept_unit_bytes(db, search) +
         only_row<int64_t>(
             db.query("SELECT sum(recorded_size_bytes) FROM recording_units "
                      "JOIN unit_cleanings USING (unit_id) WHERE search_id = ? AND NOT freed",
                      search));
}

int64_t kept_unit_bytes(sqlite::Database& db, SearchId search) {
  return only_row<int64_t>(
      db.query("SELECT sum(file_size_bytes) FROM recording_units "
               "JOIN unit_inputs USING (unit_id) WHERE search_id = ? AND NOT freed",
               search));
}

void cancel_search(sqlite::Database& db, SearchId search) {
  db.run("UPDATE searches SET cancelled = 1 WHERE id = ?", search);
  // So that adding its recording again goes through every stream.
  db.run("UPDATE search_ranges SET streams_added = 0 WHERE search_id = ?", search);
}

void cancel_unit(sqlite::Database& db, UnitId unit) {
  db.run("UPDATE units SET cancelled = 1 WHERE id = ?", unit);
  db.run("DELETE FROM wanted_replicas WHERE unit_id = ?", unit);
  db.run("UPDATE leases SET state = 1 WHERE unit_id = ? AND state = 0", unit);
}

int64_t count_busy_units(sqlite::Database& db, SearchId search) {
  return only_row<int64_t>(db.query(
      "SELECT count(*) FROM recording_units JOIN units u ON u.id = unit_id WHERE search_id = ? "
      "AND (state NOT IN (3, 5) OR EXISTS (SELECT 1 FROM leases WHERE unit_id = u.id AND state = "
      "0) "
      "OR EXISTS (SELECT 1 FROM results WHERE unit_id = u.id AND state = 0))",
      search));
}

std::vector<UnitId> units_to_keep(sqlite::Database& db, SearchId search, int probation_replicas) {
  return all_rows<UnitId>(
      db.query(fmt::format("SELECT u.id FROM recording_units JOIN units u ON u.id = unit_id "
                           "WHERE search_id = ?2 AND NOT freed AND {} AND NOT "
                           "(SELECT is_local FROM results WHERE id = u.result_id)",
                           kIsUnconfirmedSql),
               probation_replicas, search));
}

void mark_samples_freed(sqlite::Database& db, SearchId search, const std::vector<UnitId>& kept) {
  db.run(
      "UPDATE recording_units SET freed = 1 "
      "WHERE search_id = ? AND unit_id NOT IN (SELECT value FROM json_each(?))",
      search, ids_json(kept));
  const std::string freed =
      " IN (SELECT unit_id FROM recording_units WHERE search_id = ? AND freed)";
  db.run("UPDATE units SET cancelled = 1 WHERE id" + freed, search);
  db.run("DELETE FROM wanted_replicas WHERE unit_id" + freed, search);
  db.run("UPDATE leases SET state = 3 WHERE state = 1 AND unit_id" + freed, search);
}

std::vector<std::string> sample_hashes_of(sqlite::Database& db, SearchId search) {
  return all_rows<std::string>(
      db.query("SELECT samples_sha256 FROM recording_units JOIN unit_inputs USING (unit_id) "
               "WHERE search_id = ?1 UNION ALL "
               "SELECT samples_sha256 FROM recording_units JOIN test_units USING (unit_id) "
               "WHERE search_id = ?1 AND freed UNION ALL "
               "SELECT recorded_sha256 FROM recording_units JOIN unit_cleanings USING (unit_id) "
               "WHERE search_id = ?1 AND recorded_sha256 NOT NULL",
               search));
}

bool are_samples_needed(sqlite::Database& db, const std::string& sha256) {
  return db.integer("SELECT 1 FROM needed_samples WHERE sha256 = ? LIMIT 1", sha256).has_value();
}

double fleet_operations_per_s(sqlite::Database& db, Time since) {
  return only_row<double>(
      db.query("SELECT total(measured_operations / measured_s) FROM devices "
               "WHERE seen_at >= ? AND measured_s > 0",
               unix_s(since)));
}

void save_cleaning(sqlite::Database& db, UnitId unit, const NewCleaning& cleaning) {
  const std::string bytes = cleaning.cleaning.SerializeAsString();
  if (bytes.empty() && !cleaning.recorded_sha256) return;
  db.run(
      "INSERT INTO unit_cleanings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "recorded_sha256 = excluded.recorded_sha256, "
      "recorded_size_bytes = excluded.recorded_size_bytes",
      unit, sqlite::Blob{bytes}, cleaning.recorded_sha256, cleaning.recorded_size_bytes);
}

std::vector<NamedSearch> named_searches(sqlite::Database& db,
                                        const std::vector<ProjectId>& projects,
                                        std::optional<RecordingId> recording, int64_t limit) {
  return all_rows<NamedSearch>(
      db.query(fmt::format("{} WHERE {} AND p.id IN (SELECT value FROM json_each(?2)) "
                           "ORDER BY s.id DESC LIMIT ?3",
                           kNamedSearches, recording ? "recording_id = ?1" : "?1 IS NULL"),
               recording, ids_json(projects), limit));
}

NamedSearch named_search(sqlite::Database& db, SearchId search) {
  return only_row<NamedSearch>(db.query(fmt::format("{} WHERE s.id = ?", kNamedSearches), search));
}

std::vector<std::string> ranges_of_search(sqlite::Database& db, SearchId search) {
  return all_rows<std::string>(
      db.query("SELECT ranges FROM search_ranges WHERE search_id = ? ORDER BY id", search));
}

void for_each_unit_of_search(sqlite::Database& db, SearchId search, int probation_replicas,
                             const WorkedUnitVisitor& visit) {
  sqlite::Rows rows =
      db.query(fmt::format("SELECT u.state, {}, {}, cleaning, "
                           "stream_id, start_s, duration_s, low_hz, high_hz "
                           "FROM recording_units JOIN units u ON u.id = recording_units.unit_id "
                           "LEFT JOIN unit_cleanings c ON c.unit_id = u.id WHERE search_id = ?2",
                           kIsUnconfirmedSql, kWorkColumns),
               probation_replicas, search);
  for (WorkedUnit unit; rows.next();) {
    UnitFrame& frame = unit.frame;
    read_columns(rows, unit.state, unit.is_unconfirmed, unit.settings, unit.records, unit.cleaning,
                 unit.stream, frame.start_s, frame.duration_s, frame.low_hz, frame.high_hz);
    if (unit.state != UnitState::kRemoved) visit(unit);
  }
}

void for_each_file_unit(sqlite::Database& db, const std::vector<ProjectId>& projects,
                        int64_t latest, int probation_replicas, const WorkedUnitVisitor& visit) {
  sqlite::Rows rows =
      db.query(fmt::format("SELECT u.state, {}, {} FROM units u "
                           "WHERE id > (SELECT max(id) FROM units) - ?2 "
                           "AND +state != ?3 AND +project_id IN (SELECT value FROM json_each(?4)) "
                           "AND NOT EXISTS (SELECT 1 FROM recording_units WHERE unit_id = u.id)",
                           kIsUnconfirmedSql, kWorkColumns),
               probation_replicas, latest, UnitState::kRemoved, ids_json(projects));
  for (WorkedUnit unit; rows.next();) {
    read_columns(rows, unit.state, unit.is_unconfirmed, unit.settings, unit.records);
    visit(unit);
  }
}

}  // namespace chirpgrid::server::store
