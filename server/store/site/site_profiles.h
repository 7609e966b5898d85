// What the site says of a user, team or host.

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

}  // namespace chirpgrid::server::store
