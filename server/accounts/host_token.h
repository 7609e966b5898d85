// A host's token: its secret, and then what its account was, signed by the server.
//
//   SECRET.UID.KEY_HASH.RIG_KEY_HASH.NAME.TEAM.SIGNATURE      all in hexadecimal
//
// The secret alone finds the host. The rest is read only if that fails: a server that was restored
// from a backup then knows that it made this host, and can make it again.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/store/accounts/accounts.h"

namespace chirpgrid::server {

struct SignedAccount {
  store::AccountIdentity identity;
  std::string name;
  std::string team_name;
};

// What the database keeps of a token, or of its secret.
std::string host_token_hash(std::string_view token);

std::string make_host_token(sqlite::Database& db, const std::string& secret,
                            const Account& account);

// Nothing unless this server signed the token.
std::optional<SignedAccount> account_in_token(sqlite::Database& db, std::string_view token);

}  // namespace chirpgrid::server
