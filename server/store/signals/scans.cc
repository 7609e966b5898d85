#include "server/store/signals/scans.h"

#include <cmath>

#include "server/store/rows.h"

namespace chirpgrid::server::store {

std::vector<RecordingId> recordings_in_cadences(sqlite::Database& db) {
  return all_rows<RecordingId>(
      db.query("SELECT id FROM recordings WHERE cadence != '' ORDER BY id"));
}

std::vector<StoredScanUnit> scan_units(sqlite::Database& db, RecordingId recording) {
  return all_rows<StoredScanUnit>(
      db.query("SELECT u.id, start_s, duration_s, low_hz, high_hz, i.settings, "
               "coalesce(cleaning, ''), "
               "result_id NOT NULL AND u.id NOT IN (SELECT unit_id FROM unmerged_units) "
               "FROM searches s CROSS JOIN recording_units r ON r.search_id = s.id "
               "CROSS JOIN units u ON u.id = r.unit_id "
               "CROSS JOIN unit_inputs i ON i.unit_id = u.id "
               "LEFT JOIN unit_cleanings c ON c.unit_id = u.id WHERE s.recording_id = ?",
               recording),
      [](const sqlite::Rows& rows, StoredScanUnit& unit) {
        UnitFrame& frame = unit.frame;
        read_columns(rows, frame.unit, frame.start_s, frame.duration_s, frame.low_hz, frame.high_hz,
                     unit.settings, unit.cleaning, unit.is_searched);
      });
}

int polarisation_of(sqlite::Database& db, UnitId unit) {
  return only_row<int>(
      db.query("SELECT polarisation FROM recording_units JOIN recording_streams t "
               "ON t.id = stream_id WHERE unit_id = ?",
               unit));
}

void replace_kept_rows(sqlite::Database& db, RecordingId recording,
                       const std::vector<UnitRow>& rows, float step) {
  db.run("DELETE FROM kept_rows WHERE recording_id = ?", recording);
  for (const UnitRow& row : rows) {
    std::string steps;
    for (const float value : row.values) steps += static_cast<char>(std::lround(value / step));
    db.run(
        "INSERT INTO kept_rows (recording_id, start_s, length_s, low_hz, bin_hz, polarisation, "
        "degrees_of_freedom, bin_correlation, steps) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        recording, row.start_s, row.length_s, row.low_hz, row.bin_hz, row.polarisation,
        row.degrees_of_freedom, row.bin_correlation, sqlite::Blob{steps});
  }
}

std::vector<UnitRow> kept_rows(sqlite::Database& db, RecordingId recording, float step) {
  std::vector<UnitRow> kept;
  sqlite::Rows rows = db.query(
      "SELECT start_s, length_s, low_hz, bin_hz, polarisation, degrees_of_freedom, "
      "bin_correlation, steps FROM kept_rows WHERE recording_id = ? ORDER BY id",
      recording);
  while (rows.next()) {
    UnitRow& row = kept.emplace_back();
    std::string steps;
    read_columns(rows, row.start_s, row.length_s, row.low_hz, row.bin_hz, row.polarisation,
                 row.degrees_of_freedom, row.bin_correlation, steps);
    for (const char value : steps)
      row.values.push_back(step * static_cast<float>(static_cast<int8_t>(value)));
  }
  return kept;
}

}  // namespace chirpgrid::server::store
