// An account's hosts as their owner sees them. No rule of the scheduler reads what they report.

#pragma once

#include "chirpgrid/v1/accounts.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

void record_health(const Context& context, HostId host, const v1::HostHealth& health);

// These two throw Refusal if the account has no such host.
HostId owned_host(sqlite::Database& db, AccountId owner, uint64_t id);
void rename_rig(const Context& context, AccountId owner,
                const v1::ManageAccountRequest::HostName& request);

// Adds the hosts to the response, the most recently seen first.
void list_rigs(const Context& context, AccountId owner, v1::ManageAccountResponse& response);

}  // namespace chirpgrid::server
