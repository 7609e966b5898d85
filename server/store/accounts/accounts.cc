#include "server/store/accounts/accounts.h"

#include "server/store/credit/ledger.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

std::string select_accounts(std::string_view where) {
  return "SELECT a.id, a.name, team_id, t.name, banned, shares_stats, held FROM accounts a "
         "LEFT JOIN teams t ON t.id = team_id WHERE key_hash IS NOT NULL AND " +
         std::string(where);
}

std::string select_hosts(std::string_view where) {
  return "SELECT h.id, a.id, a.name, team_id, t.name, a.banned, shares_stats, a.held, session, "
         "revoked, h.banned, h.held, seen_at, false FROM hosts h JOIN accounts a ON a.id = "
         "account_id "
         "LEFT JOIN teams t ON t.id = team_id WHERE " +
         std::string(where);
}

}  // namespace

AccountId insert_account(sqlite::Database& db, const AccountIdentity& identity, bool held,
                         Time now) {
  db.run(
      "INSERT INTO accounts (name, uid, key_hash, rig_key_hash, held, created_at) "
      "VALUES ('', ?, ?, nullif(?, ''), ?, ?)",
      identity.uid, identity.key_hash, identity.rig_key_hash, held, unix_s(now));
  return AccountId{db.last_insert_id()};
}

AccountIdentity identity_of(sqlite::Database& db, AccountId account) {
  return only_row<AccountIdentity>(
      db.query("SELECT uid, key_hash, rig_key_hash FROM accounts WHERE id = ?", account));
}

std::optional<AccountId> account_with_uid(sqlite::Database& db, std::string_view uid) {
  return first_row<AccountId>(db.query("SELECT id FROM accounts WHERE uid = ? AND uid != ''", uid));
}

std::optional<Account> find_account(sqlite::Database& db, AccountId id) {
  return first_row<Account>(db.query(select_accounts("a.id = ?"), id));
}

std::optional<Account> find_account_by_key(sqlite::Database& db, std::string_view key_hash) {
  return first_row<Account>(db.query(select_accounts("key_hash = ?"), key_hash));
}

std::optional<Account> find_account_by_rig_key(sqlite::Database& db, std::string_view key_hash) {
  return first_row<Account>(db.query(select_accounts("rig_key_hash = ?"), key_hash));
}

void set_keys(sqlite::Database& db, AccountId account, std::string_view key_hash,
              std::string_view rig_key_hash) {
  db.run("UPDATE accounts SET key_hash = ?, rig_key_hash = nullif(?, '') WHERE id = ?", key_hash,
         rig_key_hash, account);
}

void set_account_name(sqlite::Database& db, AccountId account, std::string_view name) {
  db.run("UPDATE accounts SET name = ? WHERE id = ?", name, account);
}

void set_account_team(sqlite::Database& db, AccountId account, std::string_view team, Time now) {
  if (!team.empty()) {
    db.run("INSERT INTO teams (name, created_at) VALUES (?, ?) ON CONFLICT DO NOTHING", team,
           unix_s(now));
  }
  db.run("UPDATE accounts SET team_id = (SELECT id FROM teams WHERE name = ?) WHERE id = ?", team,
         account);
}

bool team_exists(sqlite::Database& db, TeamId team) {
  return db.exists("SELECT 1 FROM teams WHERE id = ?", team);
}

bool set_team_name(sqlite::Database& db, TeamId team, std::string_view name) {
  if (db.run("UPDATE OR IGNORE teams SET name = ? WHERE id = ?", name, team) == 0) return false;
  // For accounts and hosts, triggers do this.
  db.run("INSERT OR REPLACE INTO listing_changes VALUES (NULL, ?, ?)", Board::kTeam, team);
  return true;
}

void set_account_banned(sqlite::Database& db, AccountId account, bool banned) {
  db.run("UPDATE accounts SET banned = ? WHERE id = ?", banned, account);
}

void set_shares_stats(sqlite::Database& db, AccountId account, bool shares, Time now) {
  db.run(
      "UPDATE accounts SET shares_stats = ?1, stats_withdrawn_at = iif(?1, NULL, ?2) "
      "WHERE id = ?3 AND shares_stats != ?1",
      shares, unix_s(now), account);
}

void erase_person(sqlite::Database& db, AccountId account) {
  db.run(
      "UPDATE accounts SET name = '', key_hash = NULL, rig_key_hash = NULL, team_id = NULL "
      "WHERE id = ?",
      account);
  db.run(
      "UPDATE hosts SET token_hash = NULL, revoked = 1, name = '', operating_system = '', "
      "cpu_model = '', cpu_cores = 0, memory_bytes = 0 WHERE account_id = ?",
      account);
  db.run(
      "UPDATE devices SET uuid = 'deleted ' || id "
      "WHERE host_id IN (SELECT id FROM hosts WHERE account_id = ?)",
      account);
  // A client's error may quote its user's paths.
  db.run(
      "UPDATE unit_failures SET reason = '(deleted)' "
      "WHERE host_id IN (SELECT id FROM hosts WHERE account_id = ?)",
      account);
}

// No row is ever removed, and an index has the deleted ones.
int64_t count_accounts(sqlite::Database& db) {
  return only_row<int64_t>(
      db.query("SELECT (SELECT max(id) FROM accounts) - count(*) FROM accounts "
               "WHERE key_hash IS NULL"));
}

HostId insert_host(sqlite::Database& db, AccountId account, std::string_view token_hash,
                   std::optional<HostId> cloned_from, bool held, Time now) {
  db.run(
      "INSERT INTO hosts (account_id, token_hash, cloned_from, created_at, seen_at, held) "
      "VALUES (?1, ?2, ?3, ?4, ?4, ?5 OR EXISTS (SELECT 1 FROM accounts WHERE id = ?1 AND held "
      "UNION SELECT 1 FROM hosts WHERE id = ?3 AND held))",
      account, token_hash, cloned_from, unix_s(now), held);
  return HostId{db.last_insert_id()};
}

std::optional<Host> find_host(sqlite::Database& db, HostId id) {
  return first_row<Host>(db.query(select_hosts("h.id = ?"), id));
}

std::optional<Host> find_host_by_token(sqlite::Database& db, std::string_view token_hash) {
  return first_row<Host>(db.query(select_hosts("token_hash = ?"), token_hash));
}

void describe_host(sqlite::Database& db, HostId host, const HostDescription& description) {
  db.run(
      "UPDATE hosts SET name = ?, operating_system = ?, cpu_model = ?, cpu_cores = ?, "
      "memory_bytes = ? WHERE id = ?",
      description.name, description.operating_system, description.cpu_model, description.cpu_cores,
      description.memory_bytes, host);
}

void set_host_seen(sqlite::Database& db, HostId host, int64_t session, Time now) {
  db.run("UPDATE hosts SET session = ?, seen_at = ? WHERE id = ?", session, unix_s(now), host);
}

void set_host_banned(sqlite::Database& db, HostId host, bool banned) {
  db.run("UPDATE hosts SET banned = ? WHERE id = ?", banned, host);
}

void set_host_revoked(sqlite::Database& db, HostId host) {
  db.run("UPDATE hosts SET revoked = 1 WHERE id = ?", host);
}

std::vector<HostId> hosts_of(sqlite::Database& db, AccountId account) {
  return all_rows<HostId>(db.query("SELECT id FROM hosts WHERE account_id = ?", account));
}

std::vector<HostId> host_and_its_clones(sqlite::Database& db, HostId host) {
  return all_rows<HostId>(
      db.query("WITH RECURSIVE family (id) AS (VALUES (?) UNION "
               "SELECT hosts.id FROM hosts JOIN family ON cloned_from = family.id) "
               "SELECT id FROM family",
               host));
}

int64_t count_hosts_of(sqlite::Database& db, AccountId account) {
  return only_row<int64_t>(db.query("SELECT count(*) FROM hosts WHERE account_id = ?", account));
}

int64_t count_hosts_seen_since(sqlite::Database& db, Time since) {
  return only_row<int64_t>(
      db.query("SELECT count(*) FROM hosts WHERE NOT revoked AND seen_at >= ?", unix_s(since)));
}

int64_t count_registrations(sqlite::Database& db) {
  return db.integer("SELECT max(id) FROM hosts").value_or(0);
}

std::vector<HostSummary> list_hosts(sqlite::Database& db, std::optional<AccountId> account,
                                    int limit) {
  // A range, so that one account's hosts are found by the index.
  return all_rows<HostSummary>(db.query(
      "SELECT h.id, a.id, a.name, h.name, revoked, h.banned OR a.banned, h.held, "
      "seen_at FROM accounts a JOIN hosts h ON account_id = a.id WHERE key_hash IS NOT NULL "
      "AND a.id BETWEEN coalesce(?1, 0) AND coalesce(?1, 1 << 62) "
      "ORDER BY seen_at DESC LIMIT ?2",
      account, limit));
}

Rig load_rig(sqlite::Database& db, HostId host) {
  return first_row<Rig>(
             db.query("SELECT chosen_name, health, reported_at FROM rigs WHERE host_id = ?", host))
      .value_or(Rig{});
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
