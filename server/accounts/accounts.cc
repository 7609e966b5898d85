#include "server/accounts/accounts.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <array>
#include <limits>
#include <sstream>

#include "common/crypto.h"
#include "common/text.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/credit/credit.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/secrets.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kRequestSecretBytes = 32;
constexpr size_t kUidBytes = 16;

// A host's token: its secret, and then what its account was, signed by the server.
//
//   SECRET.UID.KEY_HASH.RIG_KEY_HASH.NAME.TEAM.SIGNATURE      all in hexadecimal
//
// The secret alone finds the host. The rest is read only if that fails: a server that was restored
// from a backup then knows that it made this host, and can make it again.
struct SignedAccount {
  store::AccountIdentity identity;
  std::string name;
  std::string team_name;
};

std::string token_signature(sqlite::Database& db, std::string_view body) {
  return signature_hex(store::signing_key(db), fmt::format("host token\n{}", body));
}

std::string make_host_token(sqlite::Database& db, const std::string& secret,
                            const Account& account) {
  const store::AccountIdentity identity = store::identity_of(db, account.id);
  const std::string body =
      fmt::format("{}.{}.{}.{}.{}.{}", secret, identity.uid, identity.key_hash,
                  identity.rig_key_hash, to_hex(account.name), to_hex(account.team_name));
  return body + '.' + token_signature(db, body);
}

// Nothing unless this server signed the token.
std::optional<SignedAccount> account_in_token(sqlite::Database& db, std::string_view token) {
  const size_t last_dot = token.rfind('.');
  if (last_dot == std::string_view::npos) return std::nullopt;
  const std::string body(token.substr(0, last_dot));
  if (!is_same_secret(token.substr(last_dot + 1), token_signature(db, body))) return std::nullopt;
  std::istringstream text(body);
  std::array<std::string, 6> fields;
  for (std::string& field : fields) std::getline(text, field, '.');
  const auto& [secret, uid, key_hash, rig_key_hash, name, team_name] = fields;
  return SignedAccount{{uid, key_hash, rig_key_hash}, from_hex(name), from_hex(team_name)};
}

// Secrets are 256 random bits, so a plain hash is as good as a slow one.
std::string derive_secret(std::string_view purpose, const v1::RegisterRequest& request) {
  return sha256_hex(fmt::format("chirpgrid {}\n{}", purpose, request.request_secret()));
}

std::string hash_of_key(std::string_view key) {
  return sha256_hex(trimmed(key.substr(0, kMaxTextBytes)));
}

Account unless_banned(const std::optional<Account>& account) {
  if (!account) {
    throw Refusal(Refusal::Kind::kUnauthenticated,
                  "no account has this key: it is mistyped, or has been replaced");
  }
  if (account->banned) {
    throw Refusal(Refusal::Kind::kForbidden, "the operator has banned this account");
  }
  return *account;
}

AccountId account_to_join(sqlite::Database& db, std::string_view either_key) {
  const std::string hash = hash_of_key(either_key);
  const std::optional<Account> account = store::find_account_by_rig_key(db, hash);
  return unless_banned(account ? account : store::find_account_by_key(db, hash)).id;
}

AccountId open_account(const Context& context, const v1::RegisterRequest& request, Caller caller) {
  admit_new_account(context, caller, request.invitation());
  const AccountId account = store::insert_account(
      context.db,
      {random_hex(kUidBytes), sha256_hex(derive_secret("account key", request)),
       sha256_hex(derive_secret("rig key", request))},
      /*held=*/false, context.now);
  rename_account(context, account, request.account_name());
  join_team(context, account, request.team_name());
  store::set_shares_stats(context.db, account, request.share_stats(), context.now);
  return account;
}

void add_host(const Context& context, const v1::RegisterRequest& request, Caller caller,
              const std::string& token_hash) {
  AccountId account{};
  std::optional<HostId> origin;
  if (request.has_cloned_host_token()) {
    const Host cloned = authenticate_or_readmit_host(context, request.cloned_host_token());
    account = cloned.account.id;
    origin = cloned.id;
  } else if (request.has_account_key()) {
    account = account_to_join(context.db, request.account_key());
  } else {
    account = open_account(context, request, caller);
  }
  require_at_most(static_cast<int>(store::count_hosts_of(context.db, account)) + 1,
                  context.policy.max_hosts_per_account, "hosts in one account");
  const HostId host =
      store::insert_host(context.db, account, token_hash, origin, /*held=*/false, context.now);
  record_host_info(context, host, request.host());
}

Host unless_shut_out(const std::optional<Host>& host) {
  if (!host) throw Refusal(Refusal::Kind::kUnauthenticated, "the server does not know this host");
  if (host->revoked) {
    throw Refusal(Refusal::Kind::kUnauthenticated, "this host's token has been revoked");
  }
  if (host->banned || host->account.banned) {
    throw Refusal(Refusal::Kind::kForbidden, fmt::format("the operator has banned this {}",
                                                         host->banned ? "host" : "account"));
  }
  return *host;
}

// The account named in a token that no host has. The server forgets a token that it signed only
// when its account is deleted, or when it goes back to a backup.
std::optional<SignedAccount> account_of_lost_host(sqlite::Database& db, std::string_view token) {
  std::optional<SignedAccount> account = account_in_token(db, token);
  if (!account) return std::nullopt;
  const std::optional<AccountId> known = store::account_with_uid(db, account->identity.uid);
  return known && !store::find_account(db, *known) ? std::nullopt : account;
}

// Its consent may have been withdrawn since the token was made, so it starts without.
AccountId find_or_reopen_account(const Context& context, const SignedAccount& signed_account) {
  const store::AccountIdentity& identity = signed_account.identity;
  if (const auto known = store::account_with_uid(context.db, identity.uid)) return *known;
  const AccountId account = store::insert_account(context.db, identity, /*held=*/true, context.now);
  store::set_account_name(context.db, account, signed_account.name);
  store::set_account_team(context.db, account, signed_account.team_name, context.now);
  return account;
}

}  // namespace

std::string host_token_hash(std::string_view token) {
  return sha256_hex(token.substr(0, token.find('.')));
}

v1::RegisterResponse register_host(const Context& context, const v1::RegisterRequest& request,
                                   Caller caller) {
  require_protocol(request.protocol_version());
  if (request.request_secret().size() != kRequestSecretBytes) {
    throw Refusal(Refusal::Kind::kInvalid, "the request secret must be 32 random bytes");
  }
  const std::string secret = derive_secret("host token", request);
  if (!store::find_host_by_token(context.db, host_token_hash(secret))) {
    add_host(context, request, caller, host_token_hash(secret));
  }
  const Host host = authenticate_host(context.db, secret);
  v1::RegisterResponse response;
  response.set_host_id(number(host.id));
  response.set_host_token(make_host_token(context.db, secret, host.account));
  const std::string key = derive_secret("account key", request);
  if (store::find_account_by_key(context.db, sha256_hex(key))) {
    response.set_account_key(key);
    response.set_rig_key(derive_secret("rig key", request));
  }
  *response.mutable_account() = describe_account(context, host.account);
  return response;
}

Host authenticate_host(sqlite::Database& db, std::string_view token) {
  return unless_shut_out(store::find_host_by_token(db, host_token_hash(token)));
}

Host authenticate_or_readmit_host(const Context& context, std::string_view token) {
  const std::string hash = host_token_hash(token);
  std::optional<Host> host = store::find_host_by_token(context.db, hash);
  if (host) return unless_shut_out(host);
  if (const std::optional<SignedAccount> lost = account_of_lost_host(context.db, token)) {
    const AccountId account = find_or_reopen_account(context, *lost);
    const HostId id =
        store::insert_host(context.db, account, hash, std::nullopt, /*held=*/true, context.now);
    host = store::find_host(context.db, id);
    spdlog::warn(
        "host {} of account {} ({}) joined after the backup, and is back. Unless it was banned or "
        "revoked since, let it in with `gpuserver admit --account {}`",
        number(id), number(account), host.value().account.name, number(account));
  }
  return unless_shut_out(host);
}

bool awaits_admission(const Policy& policy, const Host& host) {
  return host.held && needs_invitation(policy, host.is_local ? Caller::kLocal : Caller::kRemote);
}

void require_host_token(sqlite::Database& db, std::string_view token) {
  const std::optional<Host> host = store::find_host_by_token(db, host_token_hash(token));
  if (host || !account_of_lost_host(db, token)) unless_shut_out(host);
}

Account authenticate_account(sqlite::Database& db, std::string_view key) {
  const std::string hash = hash_of_key(key);
  if (store::find_account_by_rig_key(db, hash)) {
    throw Refusal(Refusal::Kind::kForbidden,
                  "that is a rig key, which can only join. This needs the account key");
  }
  return unless_banned(store::find_account_by_key(db, hash));
}

void rename_account(const Context& context, AccountId account, const std::string& name) {
  const std::string tidy = require_name(name, "account's name");
  store::set_account_name(context.db, account,
                          tidy.empty() ? fmt::format("volunteer-{}", number(account)) : tidy);
}

void join_team(const Context& context, AccountId account, const std::string& team) {
  store::set_account_team(context.db, account, require_name(team, "team's name"), context.now);
}

void record_host_info(const Context& context, HostId host, const v1::HostInfo& info) {
  store::describe_host(context.db, host,
                       {.name = cleaned(info.name(), kMaxNameBytes),
                        .operating_system = cleaned(info.operating_system(), kMaxTextBytes),
                        .cpu_model = cleaned(info.cpu_model(), kMaxTextBytes),
                        .cpu_cores = info.cpu_cores(),
                        .memory_bytes = static_cast<int64_t>(std::min<uint64_t>(
                            info.memory_bytes(), std::numeric_limits<int64_t>::max()))});
}

v1::Account describe_account(const Context& context, const Account& account) {
  const CreditSum credit =
      credit_of(context.db, store::Board::kAccount, number(account.id), context.now);
  v1::Account description;
  description.set_id(number(account.id));
  description.set_name(account.name);
  description.set_share_stats(account.shares_stats);
  description.set_team_id(number(account.team));
  description.set_team_name(account.team_name);
  description.set_credit(credit.total);
  description.set_recent_credit(credit.recent);
  return description;
}

}  // namespace chirpgrid::server
