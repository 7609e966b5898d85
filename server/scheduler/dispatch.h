#pragma once

#include <vector>

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

// A host's active leases.
struct Holdings {
  std::vector<Lease> held;
  std::vector<Lease> lost;  // The host does not know of them.
};

// Fills in the response's leases and waits: the lost leases again, then new ones as far as each
// device's cap and the account's record allow. Throws Refusal.
void dispatch_work(const Context& context, const Host& host, const v1::SyncRequest& request,
                   const Holdings& holdings, v1::SyncResponse& response);

}  // namespace chirpgrid::server
