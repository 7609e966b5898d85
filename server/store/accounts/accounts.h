// Accounts, teams and hosts.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// What makes an account the same one in any copy of the database.
struct AccountIdentity {
  std::string uid;
  std::string key_hash;
  std::string rig_key_hash;  // Empty if it has none.
};

AccountId insert_account(sqlite::Database& db, const AccountIdentity& identity, bool held,
                         Time now);
AccountIdentity identity_of(sqlite::Database& db, AccountId account);
// Even if it is deleted.
std::optional<AccountId> account_with_uid(sqlite::Database& db, std::string_view uid);
std::optional<Account> find_account(sqlite::Database& db, AccountId id);  // Unless deleted.
std::optional<Account> find_account_by_key(sqlite::Database& db, std::string_view key_hash);
std::optional<Account> find_account_by_rig_key(sqlite::Database& db, std::string_view key_hash);
void set_keys(sqlite::Database& db, AccountId account, std::string_view key_hash,
              std::string_view rig_key_hash);
void set_account_name(sqlite::Database& db, AccountId account, std::string_view name);
// Makes the team if it is new. An empty name is no team.
void set_account_team(sqlite::Database& db, AccountId account, std::string_view team, Time now);
bool team_exists(sqlite::Database& db, TeamId team);
// Says no, and changes nothing, if another team has that name.
bool set_team_name(sqlite::Database& db, TeamId team, std::string_view name);
void set_account_banned(sqlite::Database& db, AccountId account, bool banned);
void set_shares_stats(sqlite::Database& db, AccountId account, bool shares, Time now);
// Leaves only the numbers that results and the ledger refer to.
void erase_person(sqlite::Database& db, AccountId account);
int64_t count_accounts(sqlite::Database& db);

struct HostDescription {
  std::string name;
  std::string operating_system;
  std::string cpu_model;
  int64_t cpu_cores = 0;
  int64_t memory_bytes = 0;
};

// It also starts held if its account is, or the host that it was cloned from.
HostId insert_host(sqlite::Database& db, AccountId account, std::string_view token_hash,
                   std::optional<HostId> cloned_from, bool held, Time now);
std::optional<Host> find_host(sqlite::Database& db, HostId id);
std::optional<Host> find_host_by_token(sqlite::Database& db, std::string_view token_hash);
void describe_host(sqlite::Database& db, HostId host, const HostDescription& description);
void set_host_seen(sqlite::Database& db, HostId host, int64_t session, Time now);
void set_host_banned(sqlite::Database& db, HostId host, bool banned);
void set_host_revoked(sqlite::Database& db, HostId host);

std::vector<HostId> hosts_of(sqlite::Database& db, AccountId account);
std::vector<HostId> host_and_its_clones(sqlite::Database& db, HostId host);
int64_t count_hosts_of(sqlite::Database& db, AccountId account);
int64_t count_hosts_seen_since(sqlite::Database& db, Time since);
// How many hosts there have ever been. It takes no time.
int64_t count_registrations(sqlite::Database& db);

struct HostSummary {
  HostId id{};
  AccountId account{};
  std::string account_name;
  std::string name;
  bool revoked = false;
  bool banned = false;  // The host or its account.
  bool held = false;
  Time seen_at;
};
// The most recently seen first.
std::vector<HostSummary> list_hosts(sqlite::Database& db, std::optional<AccountId> account,
                                    int limit);

// The name that its owner gave a host, and the health that it last reported.
struct Rig {
  std::string chosen_name;
  std::string health;  // A serialised v1::HostHealth.
  Time reported_at;
};

// Empty for a host that has neither.
Rig load_rig(sqlite::Database& db, HostId host);
void set_rig_name(sqlite::Database& db, HostId host, std::string_view name);
void set_rig_health(sqlite::Database& db, HostId host, const std::string& health, Time now);

}  // namespace chirpgrid::server::store
