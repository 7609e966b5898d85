#include "server/store/work/sharing.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

void note_bundle_keeper(sqlite::Database& db, int64_t bundle, HostId host) {
  db.run(
      "INSERT OR REPLACE INTO bundle_keepers SELECT bundle, bundle_band, ?2, max(available_at) "
      "FROM units INDEXED BY units_by_bundle WHERE bundle = ?1 AND state = 0 AND kept_for = ?2 "
      "GROUP BY bundle_band",
      bundle, host);
}

}  // namespace

std::string unit_recipe(sqlite::Database& db, UnitId unit) {
  return first_row<std::string>(db.query("SELECT recipe FROM unit_recipes WHERE unit_id = ?", unit))
      .value_or("");
}

std::vector<UnitId> queued_units_made_from(sqlite::Database& db, UnitId source) {
  return all_rows<UnitId>(
      db.query("SELECT id FROM unit_sources CROSS JOIN units ON id = unit_id "
               "WHERE source_id = ? AND state = 0",
               source));
}

std::vector<HostId> keepers_of_queued_sources(sqlite::Database& db, UnitId unit) {
  return all_rows<HostId>(
      db.query("SELECT kept_for FROM unit_sources CROSS JOIN units ON id = source_id "
               "WHERE unit_id = ? AND state = 0",
               unit));
}

std::vector<SourceLease> active_source_leases(sqlite::Database& db, UnitId unit) {
  return all_rows<SourceLease>(
      db.query("SELECT host_id, issued_at FROM unit_sources s CROSS JOIN leases l "
               "ON l.unit_id = source_id WHERE s.unit_id = ? AND l.state = 0",
               unit));
}

std::optional<HostShare> host_with_most_sources(sqlite::Database& db, UnitId unit) {
  return first_row<HostShare>(
      db.query("SELECT host_id, sum(share) FROM ("
               "  SELECT DISTINCT host_id, place, share FROM unit_sources s "
               "  CROSS JOIN results r ON r.unit_id = source_id CROSS JOIN devices d "
               "  ON d.id = device_id WHERE s.unit_id = ? AND test_id IS NULL) "
               "GROUP BY host_id ORDER BY 2 DESC LIMIT 1",
               unit));
}

std::vector<ReportedSource> sources_reported_by(sqlite::Database& db, UnitId unit, HostId host) {
  return all_rows<ReportedSource>(
      db.query("SELECT place, samples_sha256 FROM unit_sources s CROSS JOIN unit_inputs i "
               "ON i.unit_id = source_id WHERE s.unit_id = ? AND EXISTS ("
               "  SELECT 1 FROM results r CROSS JOIN devices d ON d.id = device_id "
               "  WHERE r.unit_id = source_id AND test_id IS NULL AND host_id = ?) ORDER BY place",
               unit, host));
}

void note_sources_seen(sqlite::Database& db, UnitId unit) {
  db.run(
      "UPDATE units SET was_leased = 1 WHERE NOT was_leased "
      "AND id IN (SELECT source_id FROM unit_sources WHERE unit_id = ?)",
      unit);
  db.run(
      "UPDATE test_units SET state = 2 WHERE state = 0 "
      "AND unit_id IN (SELECT source_id FROM unit_sources WHERE unit_id = ?)",
      unit);
}

Keeping keeping_of(sqlite::Database& db, UnitId unit) {
  return only_row<Keeping>(
      db.query("SELECT kept_for, bundle, operations * (SELECT count(*) FROM units mate "
               "  WHERE bundle = u.bundle AND state = 0 AND available_at = u.available_at) "
               "FROM units u WHERE id = ?",
               unit));
}

std::vector<UnitId> unseen_bundle_mates(sqlite::Database& db, UnitId unit) {
  return all_rows<UnitId>(
      db.query("SELECT id FROM units WHERE bundle = (SELECT bundle FROM units WHERE id = ?) "
               "AND state = 0 AND available_at = 0 AND NOT was_leased",
               unit));
}

void keep_unit(sqlite::Database& db, UnitId unit, HostId host, Time until) {
  db.run(
      "UPDATE units SET kept_for = ?2, available_at = ?3 "
      "WHERE id = ?1 AND state = 0 AND (available_at = 0 OR kept_for != ?2)",
      unit, host, unix_s(until));
}

void keep_bundle(sqlite::Database& db, int64_t bundle, HostId host, Time until) {
  db.run(
      "UPDATE test_units SET state = 2 WHERE state = 0 AND EXISTS ("
      "  SELECT 1 FROM units WHERE id = unit_id AND bundle = ? AND available_at = 0)",
      bundle);
  db.run(
      "UPDATE units SET kept_for = ?, available_at = ? "
      "WHERE bundle = ? AND state = 0 AND available_at = 0",
      host, unix_s(until), bundle);
  note_bundle_keeper(db, bundle, host);
}

void take_half_of_bundle(sqlite::Database& db, int64_t bundle, HostId from, HostId to) {
  db.run(
      "WITH kept AS MATERIALIZED (SELECT id, bundle_band, bundle_slot FROM units "
      "  INDEXED BY units_by_bundle WHERE bundle = ? AND state = 0 AND kept_for = ?) "
      "UPDATE units SET kept_for = ? WHERE id IN (SELECT id FROM kept, ("
      "  SELECT min(bundle_band) AS low, max(bundle_band) AS high, "
      "  min(bundle_slot) + max(bundle_slot) AS ends FROM kept) "
      "  WHERE iif(low < high, 2 * bundle_band > low + high, 2 * bundle_slot >= ends))",
      bundle, from, to);
  note_bundle_keeper(db, bundle, to);
}

void release_kept_units(sqlite::Database& db, Time now, int limit) {
  db.run(
      "UPDATE units SET kept_for = NULL, available_at = 0 WHERE id IN (SELECT id FROM units "
      "INDEXED BY kept_units_by_time WHERE kept_for NOT NULL AND available_at < ? LIMIT ?)",
      unix_s(now), limit);
  db.run("DELETE FROM bundle_keepers WHERE until < ?", unix_s(now));
}

bool has_kept_units(sqlite::Database& db, HostId host) {
  return db.exists("SELECT 1 FROM units WHERE kept_for = ? LIMIT 1", host);
}

std::optional<UnitId> first_kept_unit(sqlite::Database& db, const Queue& queue, HostId host,
                                      bool has_recipe) {
  return first_row<UnitId>(
      db.query("SELECT id FROM units INDEXED BY kept_units_by_host WHERE kept_for = ?4 "
               "AND has_recipe = ?5 AND project_id = ?1 AND analysis = ?2 "
               "AND (?3 IS NULL OR richness = ?3) "
               "ORDER BY available_at, bundle_band, bundle_slot, id LIMIT 1",
               queue.project, queue.analysis, queue.richness, host, has_recipe));
}

}  // namespace chirpgrid::server::store
