#include "server/accounts/accounts.h"

#include <fmt/core.h>

#include <limits>

#include "common/crypto.h"
#include "server/accounts/management.h"
#include "server/credit/credit.h"
#include "server/refusal.h"
#include "server/request_limits.h"
#include "server/store/accounts.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kRequestSecretBytes = 32;
constexpr size_t kInvitationBytes = 12;

// Secrets are 256 random bits, so a plain hash is as good as a slow one.
std::string derive_secret(std::string_view purpose, const v1::RegisterRequest& request) {
  return sha256_hex(fmt::format("chirpgrid {}\n{}", purpose, request.request_secret()));
}

AccountId open_account(const Context& context, const v1::RegisterRequest& request,
                       const std::string& key) {
  if (context.policy.invite_only &&
      !store::use_invitation(context.db, sha256_hex(request.invitation()))) {
    throw Refusal(Refusal::Kind::kForbidden,
                  request.invitation().empty()
                      ? "this server takes new accounts by invitation: ask its operator for one"
                      : "that invitation is unknown or used up");
  }
  const AccountId account = store::insert_account(context.db, sha256_hex(key), context.now);
  rename_account(context, account, request.account_name());
  join_team(context, account, request.team_name());
  store::set_shares_stats(context.db, account, request.share_stats(), context.now);
  return account;
}

void add_host(const Context& context, const v1::RegisterRequest& request, const std::string& token,
              const std::string& key) {
  AccountId account{};
  std::optional<HostId> origin;
  if (request.has_cloned_host_token()) {
    const Host cloned = authenticate_host(context.db, request.cloned_host_token());
    account = cloned.account.id;
    origin = cloned.id;
  } else if (request.has_account_key()) {
    account = authenticate_account(context.db, request.account_key()).id;
  } else {
    account = open_account(context, request, key);
  }
  require_at_most(static_cast<int>(store::count_hosts_of(context.db, account)) + 1,
                  context.policy.max_hosts_per_account, "hosts in one account");
  const HostId host =
      store::insert_host(context.db, account, sha256_hex(token), origin, context.now);
  record_host_info(context, host, request.host());
}

}  // namespace

v1::RegisterResponse register_host(const Context& context, const v1::RegisterRequest& request) {
  require_protocol(request.protocol_version());
  if (request.request_secret().size() != kRequestSecretBytes) {
    throw Refusal(Refusal::Kind::kInvalid, "the request secret must be 32 random bytes");
  }
  const std::string token = derive_secret("host token", request);
  const std::string key = derive_secret("account key", request);
  if (!store::find_host_by_token(context.db, sha256_hex(token))) {
    add_host(context, request, token, key);
  }
  const Host host = authenticate_host(context.db, token);
  v1::RegisterResponse response;
  response.set_host_id(number(host.id));
  response.set_host_token(token);
  if (store::find_account_by_key(context.db, sha256_hex(key))) response.set_account_key(key);
  *response.mutable_account() = describe_account(context, host.account);
  return response;
}

Host authenticate_host(sqlite::Database& db, std::string_view token) {
  const std::optional<Host> host = store::find_host_by_token(db, sha256_hex(token));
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

Account authenticate_account(sqlite::Database& db, std::string_view key) {
  const std::optional<Account> account = store::find_account_by_key(db, sha256_hex(key));
  if (!account) throw Refusal(Refusal::Kind::kUnauthenticated, "no account has this key");
  if (account->banned) {
    throw Refusal(Refusal::Kind::kForbidden, "the operator has banned this account");
  }
  return *account;
}

std::string create_invitation(sqlite::Database& db, int uses) {
  std::string code = random_hex(kInvitationBytes);
  store::insert_invitation(db, sha256_hex(code), uses);
  return code;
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
