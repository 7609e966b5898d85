// What the site says of a user, team or host, and of all devices together.

#pragma once

#include <cstdint>

#include "chirpgrid/v1/site.pb.h"
#include "common/sqlite.h"
#include "server/store/credit/ledger.h"
#include "server/store/site/site_projects.h"

namespace chirpgrid::server::store {

inline constexpr int kMembersShown = 20;

// All but its standing. The caller has made sure that the subject is listed.
v1::Profile load_profile(sqlite::Database& db, Board board, int64_t subject, Audience audience);

// Whether the account's hosts may be shown with their hardware.
bool shows_hardware(sqlite::Database& db, AccountId account, Audience audience);

void add_active_devices(sqlite::Database& db, Time now, v1::Overview& overview);
void add_backlog(sqlite::Database& db, Time now, v1::SiteStatus& status);
void add_device_errors(sqlite::Database& db, v1::SiteStatus& status);

}  // namespace chirpgrid::server::store
