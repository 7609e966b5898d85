// What the site says of all devices together, and of the checks that wait.

#pragma once

#include "chirpgrid/v1/site.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

void add_active_devices(sqlite::Database& db, Time now, v1::Overview& overview);
void add_backlog(sqlite::Database& db, Time now, v1::SiteStatus& status);
void add_device_errors(sqlite::Database& db, v1::SiteStatus& status);

}  // namespace chirpgrid::server::store
