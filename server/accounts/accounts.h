// Who is calling. Everything here throws Refusal.

#pragma once

#include <string>
#include <string_view>

#include "chirpgrid/v1/accounts.pb.h"
#include "server/accounts/invitations.h"
#include "server/base/context.h"

namespace chirpgrid::server {

v1::RegisterResponse register_host(const Context& context, const v1::RegisterRequest& request,
                                   Caller caller);

// What the database keeps of a token, or of its secret.
std::string host_token_hash(std::string_view token);

Host authenticate_host(sqlite::Database& db, std::string_view token);
// It also makes again a host, and its account, that were lost when a backup was restored. They are
// held, since they may have been shut out meanwhile.
Host authenticate_or_readmit_host(const Context& context, std::string_view token);
// Refuses the tokens that authenticate_or_readmit_host would refuse, but changes nothing.
void require_host_token(sqlite::Database& db, std::string_view token);

// Whether it gets no work or samples for now. A hold is pointless where anybody may sign up.
bool awaits_admission(const Policy& policy, const Host& host);
inline constexpr const char* kAwaitsAdmission =
    "the server was restored from a backup, and waits for its operator to let this account in "
    "again with `gpuserver admit`";

Account authenticate_account(sqlite::Database& db, std::string_view key);

// An empty name gives the account a neutral one, and an empty team is none.
void rename_account(const Context& context, AccountId account, const std::string& name);
void join_team(const Context& context, AccountId account, const std::string& team);
void record_host_info(const Context& context, HostId host, const v1::HostInfo& info);
v1::Account describe_account(const Context& context, const Account& account);

}  // namespace chirpgrid::server
