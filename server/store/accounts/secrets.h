// The secrets that let somebody in: invitations, the site's token, and the key that signs tokens.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

struct Invitation {
  int64_t id = 0;
  std::optional<std::string> printed_code;  // Only the join command's code is kept.
  std::optional<int64_t> uses_left;         // Nothing for any number.
  int64_t accounts = 0;                     // How many it has opened.
  std::string note;
  std::optional<Time> created_at;
};

// Gives its id.
int64_t insert_invitation(sqlite::Database& db, std::string_view code_hash,
                          const std::optional<std::string>& printed_code,
                          std::optional<int64_t> uses, std::string_view note, Time now);
// Those that can still be used, the oldest first.
std::vector<Invitation> live_invitations(sqlite::Database& db);

// These two return false if the invitation was unknown, cancelled or used up.
bool use_invitation(sqlite::Database& db, std::string_view code_hash);
bool cancel_invitation(sqlite::Database& db, std::string_view id, std::string_view or_code_hash);

// The server's own secrets, which are made with its database.

std::string signing_key(sqlite::Database& db);

std::string site_token(sqlite::Database& db);
void replace_site_token(sqlite::Database& db);

}  // namespace chirpgrid::server::store
