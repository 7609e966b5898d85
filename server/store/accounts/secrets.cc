#include "server/store/accounts/secrets.h"

#include "common/crypto.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {

int64_t insert_invitation(sqlite::Database& db, std::string_view code_hash,
                          const std::optional<std::string>& printed_code,
                          std::optional<int64_t> uses, std::string_view note, Time now) {
  db.run(
      "INSERT INTO invitations (code_hash, printed_code, uses_left, note, created_at) "
      "VALUES (?, ?, ?, ?, ?)",
      code_hash, printed_code, uses, note, unix_s(now));
  return db.last_insert_id();
}

std::vector<Invitation> live_invitations(sqlite::Database& db) {
  return all_rows<Invitation>(
      db.query("SELECT id, printed_code, uses_left, accounts, note, created_at FROM invitations "
               "WHERE uses_left IS NOT 0 ORDER BY id"),
      [](const sqlite::Rows& rows, Invitation& row) {
        read_columns(rows, row.id, row.printed_code, row.uses_left, row.accounts, row.note,
                     row.created_at);
      });
}

bool use_invitation(sqlite::Database& db, std::string_view code_hash) {
  return db.run(
             "UPDATE invitations SET uses_left = uses_left - 1, accounts = accounts + 1 "
             "WHERE code_hash = ? AND uses_left IS NOT 0",
             code_hash) > 0;
}

bool cancel_invitation(sqlite::Database& db, std::string_view id, std::string_view or_code_hash) {
  return db.run(
             "UPDATE invitations SET uses_left = 0 "
             "WHERE (CAST(id AS TEXT) = ? OR code_hash = ?) AND uses_left IS NOT 0",
             id, or_code_hash) > 0;
}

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
