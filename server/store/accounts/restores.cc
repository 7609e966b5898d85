#include "server/store/accounts/restores.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

void mark_as_backup(sqlite::Database& copy, Time made_at) {
  copy.run("DELETE FROM backup_moment");
  copy.run("INSERT INTO backup_moment (made_at) VALUES (?)", unix_s(made_at));
  // Hosts will have moved on to later sessions, and must not be taken for clones.
  copy.run("UPDATE hosts SET session = 0");
}

std::optional<Restore> note_serving(sqlite::Database& db, Time now) {
  db.run("UPDATE backup_moment SET first_served_at = ? WHERE first_served_at IS NULL", unix_s(now));
  return first_row<Restore>(db.query("SELECT made_at, first_served_at FROM backup_moment"),
                            [](const sqlite::Rows& rows, Restore& restore) {
                              read_columns(rows, restore.backup_made_at, restore.first_served_at);
                            });
}

std::string digest_of_leased_unit(sqlite::Database& db, LeaseId lease) {
  return only_row<std::string>(
      db.query("SELECT digest FROM leases JOIN unit_inputs USING (unit_id) WHERE id = ?", lease));
}

std::vector<DigestedUnit> units_with_samples(sqlite::Database& db, std::string_view sha256) {
  return all_rows<DigestedUnit>(
      db.query("SELECT id, digest FROM unit_inputs JOIN units ON id = unit_id "
               "WHERE samples_sha256 = ? AND NOT cancelled",
               sha256),
      [](const sqlite::Rows& rows, DigestedUnit& unit) {
        read_columns(rows, unit.id, unit.digest);
      });
}

bool is_lease_id_taken(sqlite::Database& db, LeaseId id) {
  return db
      .integer(
          "SELECT 1 FROM leases WHERE id = ?1 UNION ALL SELECT 1 FROM results WHERE lease_id = ?1",
          id)
      .has_value();
}

Time time_of_lease_id(LeaseId id) { return Time(std::chrono::microseconds(number(id))); }

void reinsert_lease(sqlite::Database& db, LeaseId id, UnitId unit, const Device& device) {
  db.run(
      "INSERT INTO leases (id, unit_id, host_id, device_id, purpose, state, issued_at, "
      "progressed_at, deadline) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?7)",
      id, unit, device.identity.host, device.id, LeasePurpose::kFirst, LeaseState::kExpired,
      unix_s(time_of_lease_id(id)));
}

}  // namespace chirpgrid::server::store
