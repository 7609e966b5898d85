#include "server/store/accounts/secrets.h"

#include "common/crypto.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {

std::string signing_key(sqlite::Database& db) {
  return only_row<std::string>(db.query("SELECT signing_key FROM server_secrets"));
}

std::string site_token(sqlite::Database& db) {
  return only_row<std::string>(db.query("SELECT site_token FROM server_secrets"));
}

void replace_site_token(sqlite::Database& db) {
  constexpr size_t kSiteTokenBytes = 24;
  db.run("UPDATE server_secrets SET site_token = ?", random_hex(kSiteTokenBytes));
}

}  // namespace chirpgrid::server::store
