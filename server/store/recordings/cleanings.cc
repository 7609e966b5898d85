#include "server/store/recordings/cleanings.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

void save_cleaning(sqlite::Database& db, UnitId unit, const NewCleaning& cleaning) {
  const std::string bytes = cleaning.cleaning.SerializeAsString();
  if (bytes.empty() && !cleaning.recorded_sha256) return;
  db.run(
      "INSERT INTO unit_cleanings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
      "recorded_sha256 = excluded.recorded_sha256, "
      "recorded_size_bytes = excluded.recorded_size_bytes",
      unit, sqlite::Blob{bytes}, cleaning.recorded_sha256, cleaning.recorded_size_bytes);
}

std::optional<v1::Cleaning> unit_cleaning(sqlite::Database& db, UnitId unit) {
  const std::optional<std::string> bytes = first_row<std::string>(
      db.query("SELECT cleaning FROM unit_cleanings WHERE unit_id = ?", unit));
  v1::Cleaning cleaning;
  if (bytes && !cleaning.ParseFromString(*bytes)) return std::nullopt;
  return cleaning;
}

std::optional<std::string> recorded_sha256(sqlite::Database& db, UnitId unit) {
  return first_row<std::string>(db.query(
      "SELECT recorded_sha256 FROM unit_cleanings WHERE unit_id = ? AND recorded_sha256 NOT NULL",
      unit));
}

}  // namespace chirpgrid::server::store
