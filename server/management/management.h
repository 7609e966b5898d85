// What owners and the operator can do to accounts and hosts. Everything here throws Refusal.

#pragma once

#include <string>
#include <vector>

#include "chirpgrid/v1/accounts.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

Account existing_account(sqlite::Database& db, AccountId id);

// Whether the request does more than look, revoke a host or withdraw consent.
bool needs_trusted_key(const v1::ManageAccountRequest& request);
v1::ManageAccountResponse manage_account(const Context& context, const Account& account,
                                         const v1::ManageAccountRequest& request);

// An empty name gives it a neutral one, as it does an account.
void rename_team(const Context& context, TeamId team, const std::string& name);
// Gives a new account key. Whoever had the old one could have made the rig key, so that ends too.
std::string reset_keys(sqlite::Database& db, AccountId account);
void delete_account(const Context& context, AccountId account);

// These cover the hosts cloned from the host too, since its token was enough to make them.
void revoke_host(const Context& context, HostId host);
// Both return the hosts that they concern.
std::vector<HostId> ban_host(const Context& context, HostId host, bool banned);
std::vector<HostId> ban_account(const Context& context, AccountId account, bool banned);

}  // namespace chirpgrid::server
