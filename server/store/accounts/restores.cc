#include "server/store/accounts/restores.h"

#include <sqlite3.h>
#include "server/store/accounts/secrets.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// The old database went on from the backup, so an id means the same in both.
constexpr const char* kCatchUpAccess = R"sql(
INSERT INTO main.teams (id, name, created_at) SELECT id, name, created_at FROM origin.teams
  WHERE true ON CONFLICT (id) DO UPDATE SET name = excluded.name;

INSERT INTO main.accounts (id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned, held,
                           shares_stats, stats_withdrawn_at)
  SELECT id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned, held, shares_stats,
    stats_withdrawn_at FROM origin.accounts
  WHERE true ON CONFLICT (id) DO UPDATE SET name = excluded.name, team_id = excluded.team_id,
    key_hash = excluded.key_hash, rig_key_hash = excluded.rig_key_hash, banned = excluded.banned,
    held = excluded.held, shares_stats = excluded.shares_stats,
    stats_withdrawn_at = excluded.stats_withdrawn_at;

INSERT INTO main.hosts (id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked,
                        banned, held)
  SELECT id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked, banned, held
  FROM origin.hosts
  WHERE true ON CONFLICT (id) DO UPDATE SET revoked = excluded.revoked, banned = excluded.banned,
    held = excluded.held;

REPLACE INTO main.invitations SELECT * FROM origin.invitations;
REPLACE INTO main.blocks SELECT * FROM origin.blocks;
UPDATE main.server_secrets SET site_token = (SELECT site_token FROM origin.server_secrets);
UPDATE main.projects SET private_signals = 1
  WHERE id IN (SELECT id FROM origin.projects WHERE private_signals OR removed);
)sql";

}  // namespace

void mark_as_backup(sqlite::Database& copy, Time made_at, const std::string& origin,
                    const std::string& origin_stamp) {
  copy.run("DELETE FROM backup_moment");
  copy.run("INSERT INTO backup_moment (made_at, origin, origin_stamp) VALUES (?, ?, ?)",
           unix_s(made_at), origin, origin_stamp);
  // Hosts will have moved on to later sessions, and must not be taken for clones.
  copy.run("UPDATE hosts SET session = 0");
}

std::optional<Restore> find_restore(sqlite::Database& db) {
  return first_row<Restore>(
      db.query("SELECT made_at, origin, origin_stamp, state, first_served_at FROM backup_moment"),
      [](const sqlite::Rows& rows, Restore& restore) {
        read_columns(rows, restore.backup_made_at, restore.origin, restore.origin_stamp,
                     restore.state, restore.first_served_at);
      });
}

void note_serving(sqlite::Database& db, Time now) {
  db.run("UPDATE backup_moment SET first_served_at = ? WHERE first_served_at IS NULL", unix_s(now));
}

void catch_up_access(sqlite::Database& db, const std::filesystem::path& origin_database) {
  db.run("ATTACH ? AS origin", origin_database.string());
  if (db.integer("SELECT 1 FROM origin.backup_moment WHERE state = ?",
                 RestoreState::kUnusedBackup)) {
    throw sqlite::Error(SQLITE_ERROR, "a backup has taken the place of its database");
  }
  db.execute(kCatchUpAccess);
  db.run("UPDATE main.backup_moment SET state = ?", RestoreState::kCaughtUp);
}

void lock_down(sqlite::Database& db, Time now) {
  db.execute(
      "UPDATE accounts SET held = 1; UPDATE hosts SET held = 1;"
      "UPDATE invitations SET uses_left = 0; UPDATE projects SET private_signals = 1");
  db.run("UPDATE accounts SET shares_stats = 0, stats_withdrawn_at = ? WHERE shares_stats",
         unix_s(now));
  replace_site_token(db);
  db.run("UPDATE backup_moment SET state = ?", RestoreState::kLockedDown);
}

std::vector<AccountId> deleted_accounts(sqlite::Database& db) {
  return all_rows<AccountId>(db.query("SELECT id FROM accounts WHERE key_hash IS NULL"));
}

std::vector<HostId> banned_hosts(sqlite::Database& db) {
  return all_rows<HostId>(db.query(
      "SELECT h.id FROM hosts h JOIN accounts a ON a.id = account_id WHERE h.banned OR a.banned"));
}

void hold_account(sqlite::Database& db, AccountId account) {
  db.run("UPDATE accounts SET held = 1 WHERE id = ?", account);
}

void hold_host(sqlite::Database& db, HostId host) {
  db.run("UPDATE hosts SET held = 1 WHERE id = ?", host);
}

int64_t count_held_hosts(sqlite::Database& db) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM hosts h JOIN accounts a ON a.id = account_id "
               "WHERE h.held AND NOT (revoked OR h.banned OR a.banned)"));
}

void admit(sqlite::Database& db, std::optional<AccountId> account) {
  db.run("UPDATE accounts SET held = 0 WHERE held AND id = coalesce(?, id)", account);
  db.run("UPDATE hosts SET held = 0 WHERE held AND account_id = coalesce(?, account_id)", account);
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
  return db.exists(
      "SELECT 1 FROM leases WHERE id = ?1 UNION ALL SELECT 1 FROM results WHERE lease_id = ?1", id);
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
