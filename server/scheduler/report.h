// What a host does with a lease: fetch its samples, and report its result.

#pragma once

#include <string>
#include <string_view>

#include "chirpgrid/v1/work.pb.h"
#include "server/base/context.h"
#include "server/store/folder/data_folder.h"
#include "server/store/folder/upload_spool.h"

namespace chirpgrid::server {

// A lease goes out with a signed receipt, which comes back with its report. So a server that was
// restored from a backup takes the results of leases that it no longer has, and of no others.
void add_receipts(sqlite::Database& db, std::string_view host_token, v1::SyncResponse& response);

// Does nothing unless the report's lease is missing and its receipt is good. Throws Refusal.
void reinstate_lease(const Context& context, HostId host, std::string_view host_token,
                     const v1::ReportRequest& request);

// The unit whose samples the request names, if the host may fetch them. Throws Refusal.
UnitInput permitted_samples(sqlite::Database& db, HostId host,
                            const v1::GetSamplesRequest& request);
// The reply's data, for a request that is permitted. Throws Refusal if the samples are lost.
std::string samples_asked_for(const store::DataFolder& folder, const std::string& sha256,
                              const v1::GetSamplesRequest& request);

// Ends the lease before its host can be blamed for giving it up.
void park_for_lost_samples(const Context& context, HostId host, LeaseId id,
                           std::string_view reason);

// Queues the result, unread, for checking. The spool must be synced before the transaction commits.
// Throws Refusal.
v1::ReportResponse receive_report(const Context& context, store::UploadSpool& spool,
                                  const Host& host, const v1::ReportRequest& request);

v1::Verdict verdict_on(sqlite::Database& db, HostId host, LeaseId lease);

}  // namespace chirpgrid::server
