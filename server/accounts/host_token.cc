#include "server/accounts/host_token.h"

#include <fmt/core.h>

#include <array>
#include <sstream>

#include "common/crypto.h"
#include "server/store/accounts/secrets.h"

namespace chirpgrid::server {
namespace {

std::string token_signature(sqlite::Database& db, std::string_view body) {
  return signature_hex(store::signing_key(db), fmt::format("host token\n{}", body));
}

}  // namespace

std::string host_token_hash(std::string_view token) {
  return sha256_hex(token.substr(0, token.find('.')));
}

std::string make_host_token(sqlite::Database& db, const std::string& secret,
                            const Account& account) {
  const store::AccountIdentity identity = store::identity_of(db, account.id);
  const std::string body =
      fmt::format("{}.{}.{}.{}.{}.{}", secret, identity.uid, identity.key_hash,
                  identity.rig_key_hash, to_hex(account.name), to_hex(account.team_name));
  return body + '.' + token_signature(db, body);
}

std::optional<SignedAccount> account_in_token(sqlite::Database& db, std::string_view token) {
  const size_t last_dot = token.rfind('.');
  if (last_dot == std::string_view::npos) return std::nullopt;
  const std::string body(token.substr(0, last_dot));
  if (!is_same_secret(token.substr(last_dot + 1), token_signature(db, body))) return std::nullopt;
  std::istringstream text(body);
  std::array<std::string, 6> fields;
  for (std::string& field : fields) std::getline(text, field, '.');
  const auto& [secret, uid, key_hash, rig_key_hash, name, team_name] = fields;
  return SignedAccount{{uid, key_hash, rig_key_hash}, from_hex(name), from_hex(team_name)};
}

}  // namespace chirpgrid::server
