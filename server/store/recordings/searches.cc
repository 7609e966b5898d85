#include "server/store/recordings/searches.h"

#include <fmt/ranges.h>

#include "server/store/rows.h"
#include "server/store/trust/confirmation.h"

namespace chirpgrid::server::store {
namespace {

void count_units_of_search(sqlite::Database& db, SearchSummary& search) {
  search.units_by_state = count_units_by_state(db, search.id);
  search.freed_units = only_row<int64_t>(
      db.query("SELECT count(*) FROM recording_units WHERE search_id = ? AND freed", search.id));
  search.kept_bytes = kept_unit_bytes(db, search.id) +
                      db.integer(
                            "SELECT sum(recorded_size_bytes) FROM recording_units "
                            "JOIN unit_cleanings USING (unit_id) WHERE search_id = ? AND NOT freed",
                            search.id)
                          .value_or(0);
}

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
               search, ranges),
      [](const sqlite::Rows& rows, RangeProgress& progress) {
        read_columns(rows, progress.id, progress.streams_added);
      });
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
      "high_hz) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET freed = 0, "
      "low_hz = min(low_hz, excluded.low_hz), high_hz = max(high_hz, excluded.high_hz)",
      unit.unit, unit.search, unit.stream, unit.start_s, unit.duration_s, unit.low_hz,
      unit.high_hz);
  db.run("UPDATE units SET cancelled = 0 WHERE id = ? AND cancelled", unit.unit);
}

std::vector<ListedUnit> units_of_search(sqlite::Database& db, SearchId search) {
  return all_rows<ListedUnit>(
      db.query("SELECT id, search_id, stream_id, start_s, duration_s, low_hz, high_hz, name, state "
               "FROM recording_units JOIN unit_inputs USING (unit_id) JOIN units ON id = unit_id "
               "WHERE search_id = ? AND state != 6 ORDER BY id",
               search),
      [](const sqlite::Rows& rows, ListedUnit& unit) {
        read_columns(rows, unit.unit, unit.search, unit.stream, unit.start_s, unit.duration_s,
                     unit.low_hz, unit.high_hz, unit.name, unit.state);
      });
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

std::vector<SearchSummary> searches_of(sqlite::Database& db, RecordingId recording) {
  std::vector<SearchSummary> searches = all_rows<SearchSummary>(
      db.query("SELECT id, settings, cancelled, NOT EXISTS (SELECT 1 FROM search_ranges "
               "WHERE search_id = s.id AND streams_added < streams) "
               "FROM searches s WHERE recording_id = ? ORDER BY added_at, id",
               recording),
      [](const sqlite::Rows& rows, SearchSummary& search) {
        read_columns(rows, search.id, search.settings, search.cancelled, search.wholly_added);
      });
  for (SearchSummary& search : searches) count_units_of_search(db, search);
  return searches;
}

int64_t kept_unit_bytes(sqlite::Database& db, SearchId search) {
  return db
      .integer(
          "SELECT sum(samples_size_bytes) FROM recording_units JOIN unit_inputs USING (unit_id) "
          "WHERE search_id = ? AND NOT freed",
          search)
      .value_or(0);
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
  std::vector<int64_t> ids;
  for (const UnitId unit : kept) ids.push_back(number(unit));
  db.run(
      "UPDATE recording_units SET freed = 1 "
      "WHERE search_id = ? AND unit_id NOT IN (SELECT value FROM json_each(?))",
      search, fmt::format("[{}]", fmt::join(ids, ",")));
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

}  // namespace chirpgrid::server::store
