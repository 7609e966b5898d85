// The server's own secrets, which are made with its database.

#pragma once

#include <string>

#include "common/sqlite.h"

namespace chirpgrid::server::store {

std::string signing_key(sqlite::Database& db);

std::string site_token(sqlite::Database& db);
void replace_site_token(sqlite::Database& db);

}  // namespace chirpgrid::server::store
