#include "server/management/management.h"

#include <fmt/core.h>

#include "common/crypto.h"
#include "server/accounts/accounts.h"
#include "server/accounts/rig_list.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/scheduler/lease_life.h"
#include "server/store/accounts/accounts.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kKeyBytes = 32;

std::vector<HostId> existing_host_and_clones(sqlite::Database& db, HostId host) {
  if (store::find_host(db, host)) return store::host_and_its_clones(db, host);
  throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no host {}", number(host)));
}

// Checks a key that the account's owner has made. Repeating the request that set a rig key is
// harmless.
std::string hash_of_new_key(sqlite::Database& db, const std::string& key,
                            const std::string& present_hash) {
  if (key.empty()) return present_hash;
  if (key.size() != 2 * kKeyBytes || key.find_first_not_of("0123456789abcdef") != key.npos) {
    throw Refusal(Refusal::Kind::kInvalid, "a new key must be 64 random hexadecimal digits");
  }
  std::string hash = sha256_hex(key);
  if (hash != present_hash &&
      (store::find_account_by_key(db, hash) || store::find_account_by_rig_key(db, hash))) {
    throw Refusal(Refusal::Kind::kInvalid, "that key is in use: draw another");
  }
  return hash;
}

void replace_keys(sqlite::Database& db, AccountId account,
                  const v1::ManageAccountRequest& request) {
  if (request.new_account_key().empty() && request.new_rig_key().empty()) return;
  const store::AccountIdentity present = store::identity_of(db, account);
  // The account key is stored first, so that the rig key cannot be the same.
  const std::string key_hash = hash_of_new_key(db, request.new_account_key(), present.key_hash);
  store::set_keys(db, account, key_hash, present.rig_key_hash);
  store::set_keys(db, account, key_hash,
                  hash_of_new_key(db, request.new_rig_key(), present.rig_key_hash));
}

}  // namespace

Account existing_account(sqlite::Database& db, AccountId id) {
  if (const std::optional<Account> account = store::find_account(db, id)) return *account;
  throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no account {}", number(id)));
}

bool needs_trusted_key(const v1::ManageAccountRequest& request) {
  v1::ManageAccountRequest rest = request;
  rest.clear_revoke_host_id();
  if (!rest.share_stats()) rest.clear_share_stats();
  return rest.ByteSizeLong() > 0;
}

v1::ManageAccountResponse manage_account(const Context& context, const Account& account,
                                         const v1::ManageAccountRequest& request) {
  v1::ManageAccountResponse response;
  if (request.delete_account()) {
    delete_account(context, account.id);
    return response;
  }
  replace_keys(context.db, account.id, request);
  if (request.has_name()) rename_account(context, account.id, request.name());
  if (request.has_team_name()) join_team(context, account.id, request.team_name());
  if (request.has_share_stats()) {
    store::set_shares_stats(context.db, account.id, request.share_stats(), context.now);
  }
  if (request.revoke_host_id() != 0) {
    revoke_host(context, owned_host(context.db, account.id, request.revoke_host_id()));
  }
  if (request.has_rename_host()) rename_rig(context, account.id, request.rename_host());
  *response.mutable_account() = describe_account(context, existing_account(context.db, account.id));
  list_rigs(context, account.id, response);
  return response;
}

void rename_team(const Context& context, TeamId team, const std::string& name) {
  const std::string tidy = require_name(name, "team's name");
  if (!store::team_exists(context.db, team)) {
    throw Refusal(Refusal::Kind::kNotFound, fmt::format("there is no team {}", number(team)));
  }
  const std::string chosen = tidy.empty() ? fmt::format("team-{}", number(team)) : tidy;
  if (!store::set_team_name(context.db, team, chosen)) {
    throw Refusal(Refusal::Kind::kInvalid,
                  fmt::format("another team is called \"{}\": choose another name", chosen));
  }
}

std::string reset_keys(sqlite::Database& db, AccountId account) {
  existing_account(db, account);
  std::string key = random_hex(kKeyBytes);
  store::set_keys(db, account, sha256_hex(key), "");
  return key;
}

void delete_account(const Context& context, AccountId account) {
  existing_account(context.db, account);
  for (const HostId host : store::hosts_of(context.db, account)) release_leases_of(context, host);
  store::set_shares_stats(context.db, account, false, context.now);
  store::erase_person(context.db, account);
}

void revoke_host(const Context& context, HostId host) {
  for (const HostId member : existing_host_and_clones(context.db, host)) {
    store::set_host_revoked(context.db, member);
    release_leases_of(context, member);
  }
}

std::vector<HostId> ban_host(const Context& context, HostId host, bool banned) {
  std::vector<HostId> hosts = existing_host_and_clones(context.db, host);
  for (const HostId member : hosts) {
    store::set_host_banned(context.db, member, banned);
    if (banned) undo_effects_of(context, member);
  }
  return hosts;
}

std::vector<HostId> ban_account(const Context& context, AccountId account, bool banned) {
  existing_account(context.db, account);
  store::set_account_banned(context.db, account, banned);
  std::vector<HostId> hosts = store::hosts_of(context.db, account);
  if (!banned) return hosts;
  for (const HostId host : hosts) undo_effects_of(context, host);
  return hosts;
}

}  // namespace chirpgrid::server
