#include "server/store/signals/detections.h"

#include <map>

#include "server/store/rows.h"

namespace chirpgrid::server::store {
namespace {

bool within(const Bounds& bounds, double value) {
  return value >= bounds.least.value_or(value) && value <= bounds.most.value_or(value);
}

bool passes(const SignalQuery& query, const v1::Detection& d) {
  return (query.types.empty() || std::ranges::count(query.types, d.type())) &&
         within(query.frequency_hz, d.detection_frequency_hz()) &&
         within(query.drift_hz_per_s, d.chirp_rate_hz_per_s()) &&
         within(query.drift_size_hz_per_s, std::abs(d.chirp_rate_hz_per_s())) &&
         within(query.time_s, d.time_s()) && within(query.power, d.peak_power());
}

// By the index of the detection. Empty if the result has not been merged yet.
std::map<uint32_t, SignalId> signals_of_result(sqlite::Database& db, UnitId unit, ResultId result) {
  std::map<uint32_t, SignalId> signals;
  sqlite::Rows rows = db.query(
      "SELECT value, signal_id FROM merged_units JOIN signal_pieces USING (unit_id), "
      "json_each(members) WHERE unit_id = ? AND result_id = ?",
      unit, result);
  while (rows.next()) signals[static_cast<uint32_t>(rows.integer(0))] = SignalId{rows.integer(1)};
  return signals;
}

// Says whether its detections could be read.
bool gather_detections(sqlite::Database& db, const SignalQuery& query, const DetectionReader& read,
                       UnitId unit) {
  const MergeInput input = merge_input(db, unit);
  const std::optional<std::vector<v1::Detection>> detections = read(input);
  if (!detections) return false;
  const std::map<uint32_t, SignalId> signals = signals_of_result(db, unit, input.result.value());
  for (uint32_t i = 0; i < detections->size(); ++i) {
    v1::Detection detection = detections->at(i);
    detection.set_time_s(input.frame.start_s + detection.time_s());
    const bool counts =
        detection.type() == v1::Detection::AUTOCORRELATION ||
        within({input.frame.low_hz, input.frame.high_hz}, detection.detection_frequency_hz());
    if (!counts || !passes(query, detection)) continue;
    std::optional<SignalId> signal;
    if (signals.contains(i)) signal = signals.at(i);
    db.run("INSERT INTO unsorted VALUES (?, ?, ?, ?, ?)", unit, input.recording, signal,
           detection.peak_power(), sqlite::Blob{detection.SerializeAsString()});
  }
  return true;
}

}  // namespace

std::vector<UnitId> for_each_detection(sqlite::Database& db, const SignalQuery& query,
                                       const DetectionReader& read,
                                       const std::function<void(const UnitDetection&)>& visit) {
  // Its end rolls the temporary table back.
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  db.execute(
      "CREATE TEMP TABLE unsorted "
      "(unit_id INTEGER, recording_id INTEGER, signal_id INTEGER, power REAL, record BLOB)");
  sqlite::Rows units = db.query(
      "SELECT u.id, project_id FROM units u LEFT JOIN recording_units ON unit_id = u.id "
      "LEFT JOIN searches s ON s.id = search_id "
      "WHERE result_id IS NOT NULL AND (?1 IS NULL OR recording_id = ?1) ORDER BY u.id",
      query.recording);
  std::vector<UnitId> damaged;
  while (units.next()) {
    if (query.projects && !std::ranges::count(*query.projects, ProjectId{units.integer(1)}))
      continue;
    const UnitId unit{units.integer(0)};
    if (!gather_detections(db, query, read, unit)) damaged.push_back(unit);
  }

  sqlite::Rows sorted = db.query(
      "SELECT p.name, i.name, coalesce(r.name, ''), signal_id, record FROM unsorted "
      "JOIN unit_inputs i USING (unit_id) JOIN units u ON u.id = unit_id "
      "JOIN projects p ON p.id = u.project_id LEFT JOIN recordings r ON r.id = recording_id "
      "ORDER BY power DESC, unsorted.rowid LIMIT ? OFFSET ?",
      query.limit.value_or(-1), query.offset);
  for (UnitDetection row; sorted.next();) {
    read_columns(sorted, row.project, row.unit, row.recording, row.signal);
    row.detection.ParseFromString(sorted.text(4));
    visit(row);
  }
  return damaged;
}

}  // namespace chirpgrid::server::store
