// A lease goes out with a signed receipt, which comes back with its report. So a server that was
// restored from a backup takes the results of leases that it no longer has, and of no others.

#pragma once

#include <string_view>

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"

namespace chirpgrid::server {

void add_receipts(sqlite::Database& db, std::string_view host_token, v1::SyncResponse& response);

// Does nothing unless the report's lease is missing and its receipt is good. Throws Refusal.
void reinstate_lease(const Context& context, HostId host, std::string_view host_token,
                     const v1::ReportRequest& request);

}  // namespace chirpgrid::server
