#pragma once

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server {

// Throws Refusal.
v1::GetHistoryResponse read_credit_history(sqlite::Database& db,
                                           const v1::GetHistoryRequest& request, Time now);

}  // namespace chirpgrid::server
