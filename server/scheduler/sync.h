#pragma once

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

// Throws Refusal for a request that is past a limit.
void require_well_formed(const v1::SyncRequest& request);

// The Sync call, for a well-formed request. Throws Refusal.
v1::SyncResponse sync_host(const Context& context, const Host& host,
                           const v1::SyncRequest& request);

}  // namespace chirpgrid::server
