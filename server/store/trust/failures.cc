#include "server/store/trust/failures.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

void insert_failure(sqlite::Database& db, UnitId unit, HostId host, std::string_view reason,
                    bool counts, Time now) {
  db.run(
      "INSERT INTO unit_failures (unit_id, host_id, account_id, failed_at, reason, counts) "
      "SELECT ?, id, account_id, ?, ?, ? FROM hosts WHERE id = ?",
      unit, unix_s(now), reason, counts, host);
}

FailureCounts count_failures(sqlite::Database& db, UnitId unit) {
  return only_row<FailureCounts>(
      db.query("SELECT count(*), count(DISTINCT host_id) FROM unit_failures "
               "WHERE unit_id = ? AND counts",
               unit));
}

int64_t count_failures(sqlite::Database& db, AccountId account) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM unit_failures WHERE account_id = ? AND counts", account));
}

OwnFailures own_failures(sqlite::Database& db, UnitId unit, const DeviceIdentity& device) {
  return only_row<OwnFailures>(
      db.query("SELECT count(*), max(host_id = ?), max(failed_at) FROM unit_failures "
               "WHERE unit_id = ? AND account_id = ?",
               device.host, unit, device.account));
}

bool has_failed_on(sqlite::Database& db, UnitId unit, HostId host) {
  return db.exists("SELECT 1 FROM unit_failures WHERE unit_id = ? AND host_id = ?", unit, host);
}

void hold_back_unit(sqlite::Database& db, UnitId unit, Time available_at) {
  db.run("UPDATE units SET available_at = max(available_at, ?) WHERE id = ?", unix_s(available_at),
         unit);
}

void set_parked(sqlite::Database& db, UnitId unit, bool parked) {
  db.run("UPDATE units SET parked = ? WHERE id = ?", parked, unit);
}

void forget_failures(sqlite::Database& db, UnitId unit) {
  db.run("DELETE FROM unit_failures WHERE unit_id = ?", unit);
  db.run("UPDATE units SET available_at = 0, kept_for = NULL, parked = 0 WHERE id = ?", unit);
}

std::vector<UnitId> forget_failures_of(sqlite::Database& db, HostId host) {
  return all_rows<UnitId>(
      db.query("DELETE FROM unit_failures WHERE counts AND host_id = ?1 "
               "AND account_id = (SELECT account_id FROM hosts WHERE id = ?1) RETURNING unit_id",
               host));
}

void forget_uncounted_failures(sqlite::Database& db, ProjectId project) {
  db.run(
      "DELETE FROM unit_failures "
      "WHERE NOT counts AND (SELECT project_id FROM units WHERE id = unit_id) = ?",
      project);
}

void forget_uncounted_failures(sqlite::Database& db, Time before, int limit) {
  db.run(
      "DELETE FROM unit_failures WHERE rowid IN "
      "(SELECT rowid FROM unit_failures WHERE NOT counts AND failed_at < ? LIMIT ?)",
      unix_s(before), limit);
}

int64_t count_queued_units_with_uncounted_failures(sqlite::Database& db, ProjectId project) {
  return only_row<int64_t>(
      db.query("SELECT count(DISTINCT id) FROM unit_failures CROSS JOIN units ON id = unit_id "
               "WHERE NOT counts AND project_id = ? AND state = 0",
               project));
}

std::vector<ParkedUnit> parked_units(sqlite::Database& db, const Project& project) {
  std::vector<ParkedUnit> units = all_rows<ParkedUnit>(
      db.query("SELECT id, name FROM units JOIN unit_inputs ON unit_id = id "
               "WHERE project_id = ? AND state = 4 AND state != 3 ORDER BY id",
               project.id),
      [](const sqlite::Rows& rows, ParkedUnit& unit) { read_columns(rows, unit.id, unit.name); });
  for (ParkedUnit& unit : units) {
    unit.reasons = all_rows<std::string>(
        db.query("SELECT 'host ' || host_id || ': ' || reason FROM unit_failures "
                 "WHERE unit_id = ? AND counts ORDER BY rowid",
                 unit.id));
  }
  return units;
}

}  // namespace chirpgrid::server::store
