// The public figures, the same over gRPC and on the command line.

#pragma once

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server {

v1::GetStatusResponse read_status(sqlite::Database& db, Time now);

}  // namespace chirpgrid::server
