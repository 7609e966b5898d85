#include "server/store/accounts/restores.h"

#include <sqlite3.h>
#include "server/store/accounts/secrets.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// The old database went on from the backup, so an id means the same in both. Accounts and hosts
// take no upsert, because its conflict policy would override the OR REPLACE in their triggers.
// Teams first give up their names, which may have passed from one to another.
constexpr const char* kCatchUpAccess = R"sql(
UPDATE main.teams SET name = char(10) || id WHERE id IN (SELECT id FROM other.teams);
INSERT INTO main.teams (id, name, created_at) SELECT id, name, created_at FROM other.teams
  WHERE true ON CONFLICT (id) DO UPDATE SET name = excluded.name;

UPDATE main.accounts AS a SET name = o.name, team_id = o.team_id, key_hash = o.key_hash,
    rig_key_hash = o.rig_key_hash, banned = o.banned, held = o.held, shares_stats = o.shares_stats,
    stats_withdrawn_at = o.stats_withdrawn_at
  FROM other.accounts o WHERE o.id = a.id;
INSERT INTO main.accounts (id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned, held,
                           shares_stats, stats_withdrawn_at)
  SELECT id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned, held, shares_stats,
    stats_withdrawn_at FROM other.accounts WHERE id NOT IN (SELECT id FROM main.accounts);

UPDATE main.hosts AS h SET revoked = o.revoked, banned = o.banned, held = o.held
  FROM other.hosts o WHERE o.id = h.id;
INSERT INTO main.hosts (id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked,
                        banned, held)
  SELECT id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked, banned, held
  FROM other.hosts WHERE id NOT IN (SELECT id FROM main.hosts);

REPLACE INTO main.invitations SELECT * FROM other.invitations;
DELETE FROM main.blocks;
INSERT INTO main.blocks SELECT * FROM other.blocks;
UPDATE main.server_secrets SET site_token = (SELECT site_token FROM other.server_secrets);
UPDATE main.projects AS p SET paused = o.paused,
    private_signals = p.private_signals OR o.private_signals OR o.removed
  FROM other.projects o WHERE o.id = p.id;
)sql";

// The two databases have given out ids independently, so rows are matched by uid, hash or name.
// Nothing tells which of two keys is the newer, so an account whose keys differ is held.
constexpr const char* kAddRevocations = R"sql(
INSERT OR IGNORE INTO main.teams (name, created_at) SELECT name, created_at FROM other.teams
  WHERE id IN (SELECT team_id FROM other.accounts WHERE uid NOT IN (SELECT uid FROM main.accounts));
INSERT INTO main.accounts (uid, created_at, name, team_id, key_hash, rig_key_hash, held,
                           shares_stats, stats_withdrawn_at)
  SELECT uid, o.created_at, o.name, (SELECT id FROM main.teams WHERE name = t.name), key_hash,
    rig_key_hash, held, shares_stats, stats_withdrawn_at
  FROM other.accounts o LEFT JOIN other.teams t ON t.id = team_id
  WHERE uid NOT IN (SELECT uid FROM main.accounts);
INSERT INTO main.hosts (account_id, token_hash, name, created_at, seen_at, held)
  SELECT a.id, h.token_hash, h.name, h.created_at, h.seen_at, h.held OR a.held
  FROM other.hosts h JOIN other.accounts o ON o.id = h.account_id JOIN main.accounts a USING (uid)
  WHERE h.token_hash NOT NULL
    AND NOT EXISTS (SELECT 1 FROM main.hosts WHERE token_hash = h.token_hash);

UPDATE main.accounts SET banned = 1 WHERE uid IN (SELECT uid FROM other.accounts WHERE banned);
UPDATE main.accounts SET key_hash = NULL
  WHERE uid IN (SELECT uid FROM other.accounts WHERE key_hash IS NULL);
UPDATE main.accounts AS a SET shares_stats = 0,
    stats_withdrawn_at = coalesce(o.stats_withdrawn_at, strftime('%s') + 0)
  FROM other.accounts o WHERE o.uid = a.uid AND a.shares_stats AND NOT o.shares_stats;
CREATE TEMP TABLE rekeyed AS SELECT a.id FROM main.accounts a JOIN other.accounts o USING (uid)
  WHERE a.key_hash NOT NULL AND (a.key_hash, a.rig_key_hash) IS NOT (o.key_hash, o.rig_key_hash);
UPDATE main.accounts SET held = 1 WHERE id IN rekeyed;
UPDATE main.hosts SET held = 1 WHERE account_id IN rekeyed;
UPDATE main.hosts AS h SET revoked = h.revoked OR o.revoked, banned = h.banned OR o.banned
  FROM other.hosts o WHERE o.token_hash = h.token_hash AND (o.revoked OR o.banned);

UPDATE main.invitations AS i SET uses_left = o.uses_left FROM other.invitations o
  WHERE o.code_hash = i.code_hash AND (i.uses_left IS NULL OR o.uses_left < i.uses_left);
INSERT OR IGNORE INTO main.blocks SELECT * FROM other.blocks;
UPDATE main.projects SET paused = 1 WHERE name IN (SELECT name FROM other.projects WHERE paused);
UPDATE main.projects SET private_signals = 1
  WHERE name IN (SELECT name FROM other.projects WHERE private_signals)
    OR id IN (SELECT id FROM other.projects WHERE removed);
)sql";

void attach_other_database(sqlite::Database& db, const std::filesystem::path& database) {
  db.run("ATTACH ? AS other", database.string());
  if (db.exists("SELECT 1 FROM other.backup_moment WHERE state = ?", RestoreState::kUnusedBackup)) {
    throw sqlite::Error(SQLITE_ERROR, "a backup has taken the place of its database");
  }
}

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
  attach_other_database(db, origin_database);
  db.execute(kCatchUpAccess);
}

void add_revocations(sqlite::Database& db, const std::filesystem::path& successor_database) {
  attach_other_database(db, successor_database);
  db.execute(kAddRevocations);
  if (db.exists("SELECT site_token FROM other.server_secrets "
                "EXCEPT SELECT site_token FROM main.server_secrets")) {
    replace_site_token(db);
  }
}

void mark_caught_up(sqlite::Database& db) {
  db.run("UPDATE backup_moment SET state = ?", RestoreState::kCaughtUp);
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
