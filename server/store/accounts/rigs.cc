#include "server/store/accounts/rigs.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

Rig load_rig(sqlite::Database& db, HostId host) {
  Rig rig;
  sqlite::Rows rows =
      db.query("SELECT chosen_name, health, reported_at FROM rigs WHERE host_id = ?", host);
  if (rows.next()) read_columns(rows, rig.chosen_name, rig.health, rig.reported_at);
  return rig;
}

void set_rig_name(sqlite::Database& db, HostId host, std::string_view name) {
  db.run(
      "INSERT INTO rigs (host_id, chosen_name) VALUES (?1, ?2) "
      "ON CONFLICT DO UPDATE SET chosen_name = ?2",
      host, name);
}

void set_rig_health(sqlite::Database& db, HostId host, const std::string& health, Time now) {
  db.run(
      "INSERT INTO rigs (host_id, health, reported_at) VALUES (?1, ?2, ?3) "
      "ON CONFLICT DO UPDATE SET health = ?2, reported_at = ?3",
      host, sqlite::Blob{health}, unix_s(now));
}

}  // namespace chirpgrid::server::store
