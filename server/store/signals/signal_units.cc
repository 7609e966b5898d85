#include "server/store/signals/signal_units.h"

#include "server/store/rows.h"

namespace chirpgrid::server::store {

std::vector<UnitId> units_holding(sqlite::Database& db, const SignalRow& row) {
  std::vector<UnitId> units = all_rows<UnitId>(db.query(
      "SELECT unit_id FROM recording_streams t JOIN recording_units u ON stream_id = t.id "
      "WHERE recording_id = ?1 AND polarisation = ?2 AND unit_id != ?3 "
      "AND channel = (SELECT channel FROM recording_streams WHERE id = "
      "(SELECT stream_id FROM recording_units WHERE unit_id = ?3)) "
      "AND ?4 BETWEEN low_hz AND high_hz AND ?5 - u.start_s BETWEEN 0 AND duration_s "
      "ORDER BY abs(u.start_s + duration_s / 2 - ?5)",
      row.recording_id, row.polarisation, row.unit_id, row.signal.frequency_hz, row.signal.time_s));
  units.insert(units.begin(), row.unit_id);
  return units;
}

size_t stream_index_of(sqlite::Database& db, UnitId unit) {
  return only_row<size_t>(db.query(
      "SELECT count(*) FROM recording_units JOIN recording_streams own ON own.id = stream_id "
      "JOIN recording_streams t ON t.recording_id = own.recording_id AND t.id < own.id "
      "WHERE unit_id = ?",
      unit));
}

}  // namespace chirpgrid::server::store
