#include "server/store/accounts/restores.h"

#include <sqlite3.h>

#include "server/store/accounts/accounts.h"
#include "server/store/accounts/secrets.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

// The original went on from the backup, so an id means the same in both. Accounts and hosts
// take no upsert, because its conflict policy would override the OR REPLACE in their triggers.
// Teams first give up their names, which may have passed from one to another.
constexpr const char* kCarryOverAccess = R"sql(
UPDATE main.teams SET name = char(10) || id WHERE id IN (SELECT id FROM other.teams);
INSERT INTO main.teams (id, name, created_at) SELECT id, name, created_at FROM other.teams
  WHERE true ON CONFLICT (id) DO UPDATE SET name = excluded.name;

UPDATE main.accounts AS a SET name = o.name, team_id = o.team_id, key_hash = o.key_hash,
    rig_key_hash = o.rig_key_hash, banned = o.banned, shares_stats = o.shares_stats,
    stats_withdrawn_at = o.stats_withdrawn_at
  FROM other.accounts o WHERE o.id = a.id;
INSERT INTO main.accounts (id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned,
                           shares_stats, stats_withdrawn_at)
  SELECT id, uid, created_at, name, team_id, key_hash, rig_key_hash, banned, shares_stats,
    stats_withdrawn_at FROM other.accounts WHERE id NOT IN (SELECT id FROM main.accounts);

UPDATE main.hosts AS h SET revoked = o.revoked, banned = o.banned
  FROM other.hosts o WHERE o.id = h.id;
INSERT INTO main.hosts (id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked,
                        banned)
  SELECT id, account_id, token_hash, cloned_from, name, created_at, seen_at, revoked, banned
  FROM other.hosts WHERE id NOT IN (SELECT id FROM main.hosts);

DELETE FROM main.blocks;
INSERT INTO main.blocks SELECT * FROM other.blocks;
UPDATE main.projects AS p SET paused = o.paused FROM other.projects o WHERE o.id = p.id;
)sql";

}  // namespace

bool is_unfinished_restore(sqlite::Database& db, const std::string& file_stamp) {
  return db.exists(
      "SELECT 1 FROM backup_moment WHERE state = ? UNION ALL "
      "SELECT 1 FROM folder_identity WHERE file_stamp != ?",
      RestoreState::kUnusedBackup, file_stamp);
}

// While anybody awaits admission, what an earlier restore lost is not redone, so its moment stays.
void mark_as_backup(sqlite::Database& copy, std::optional<Time> moment, const std::string& origin) {
  copy.run(
      "REPLACE INTO backup_moment (rowid, origin, made_at) SELECT 1, "
      "coalesce(nullif(?, ''), (SELECT earlier_path FROM folder_identity), ''), "
      "coalesce((SELECT made_at FROM backup_moment WHERE EXISTS "
      "(SELECT 1 FROM accounts WHERE held AND NOT banned AND key_hash NOT NULL)), "
      "nullif(?, 0), (SELECT max(seen_at) FROM hosts), strftime('%s') + 0)",
      origin, unix_s(moment.value_or(Time{})));
}

std::optional<Restore> find_restore(sqlite::Database& db) {
  return first_row<Restore>(
      db.query("SELECT made_at, origin, state, first_served_at FROM backup_moment"));
}

void note_serving(sqlite::Database& db, Time now) {
  db.run("UPDATE backup_moment SET first_served_at = ? WHERE first_served_at IS NULL", unix_s(now));
}

int64_t count_uses(sqlite::Database& db) {
  return db.integer("SELECT uses FROM folder_identity").value_or(0);
}

void note_use(sqlite::Database& db, int64_t uses, const std::string& path) {
  db.run("UPDATE folder_identity SET uses = ?, earlier_path = path, path = ?", uses, path);
}

std::string stamp_of_original(sqlite::Database& db) {
  return only_row<std::string>(
      db.query("SELECT coalesce(original_stamp, file_stamp) FROM folder_identity, backup_moment"));
}

void carry_over_access(sqlite::Database& db, const std::filesystem::path& original) {
  db.run("ATTACH ? AS other", original.string());
  if (db.exists("SELECT epoch FROM main.folder_identity EXCEPT "
                "SELECT epoch FROM other.folder_identity "
                "UNION ALL SELECT 1 FROM other.backup_moment WHERE state = ?",
                RestoreState::kUnusedBackup)) {
    throw sqlite::Error(SQLITE_ERROR, "it has been restored, or this folder was used before");
  }
  db.execute(kCarryOverAccess);
  for (const auto deleted :
       all_rows<AccountId>(db.query("SELECT id FROM accounts WHERE key_hash IS NULL"))) {
    erase_person(db, deleted);
  }
}

void carry_over_bans(sqlite::Database& db, const std::filesystem::path& original, bool rehearsal) {
  db.run("ATTACH ? AS other", original.string());
  db.execute(
      "UPDATE main.accounts SET banned = 1 "
      "WHERE uid != '' AND uid IN (SELECT uid FROM other.accounts WHERE banned);"
      "UPDATE main.hosts AS h SET banned = h.banned OR o.banned, revoked = h.revoked OR o.revoked "
      "FROM other.hosts o WHERE o.token_hash = h.token_hash AND (o.banned OR o.revoked)");
  if (rehearsal) db.run("UPDATE main.backup_moment SET state = ?", RestoreState::kUnusedBackup);
}

void mark_as_replaced(sqlite::Database& db) {
  db.run("UPDATE folder_identity SET file_stamp = 'replaced'");
}

void lock_down(sqlite::Database& db, const std::string& file_stamp, RestoreState state) {
  // Hosts have moved on to later sessions, and must not be taken for clones.
  db.execute(
      "UPDATE accounts SET held = 1; UPDATE hosts SET held = 1, session = 0;"
      "UPDATE invitations SET uses_left = 0; UPDATE projects SET private_signals = 1");
  replace_site_token(db);
  db.run("UPDATE backup_moment SET state = ?, original_stamp = ?", state, stamp_of_original(db));
  db.run("UPDATE folder_identity SET file_stamp = ?, epoch = hex(randomblob(16))", file_stamp);
}

std::vector<HostId> banned_hosts(sqlite::Database& db) {
  return all_rows<HostId>(db.query(
      "SELECT h.id FROM hosts h JOIN accounts a ON a.id = account_id WHERE h.banned OR a.banned"));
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
               sha256));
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
