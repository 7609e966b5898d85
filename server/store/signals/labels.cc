#include "server/store/signals/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/store/rows.h"
#include "workunits/signals/labels.h"

namespace chirpgrid::server::store {
namespace {

std::string labels_where(std::string_view condition) {
  return "SELECT l.id, signal_id, labelled_at, p.name, nullif(recording_id, 0), origin_name, type, "
         "time_s, frequency_hz, drift_hz_per_s, frequency_error_hz, drift_error_hz_per_s, "
         "resolution_hz, first_s, last_s FROM signal_labels l "
         "CROSS JOIN projects p ON p.id = project_id WHERE " +
         std::string(condition);
}

void read_label(const sqlite::Rows& rows, StoredLabel& label) {
  Signal& s = label.place;
  read_columns(rows, label.id, label.signal, label.labelled_at, label.project, label.recording,
               label.origin_name, s.type, s.time_s, s.frequency_hz, s.drift_hz_per_s,
               s.frequency_error_hz, s.drift_error_hz_per_s, s.resolution_hz, s.first_s, s.last_s);
}

UnitId file_unit_of(const SignalRow& row) { return row.recording_id ? UnitId{} : row.unit_id; }

}  // namespace

Verdict verdict_on(sqlite::Database& db, SignalId signal) {
  const std::vector<Verdict> verdicts =
      all_rows<Verdict>(db.query("SELECT label, note FROM signal_labels WHERE signal_id = ? "
                                 "GROUP BY label, note ORDER BY max(id) DESC",
                                 signal));
  if (verdicts.empty()) return {};
  Verdict joined{verdicts[0].label, ""};
  for (const auto& [label, note] : verdicts) {
    const std::string text = label == joined.label
                                 ? note
                                 : fmt::format("Merged with a signal labelled {}{}{}",
                                               label_name(label), note.empty() ? "" : ": ", note);
    joined.note += (joined.note.empty() || text.empty() ? "" : "\n") + text;
  }
  return joined;
}

bool has_labels(sqlite::Database& db) { return db.exists("SELECT 1 FROM signal_labels"); }

std::string label_condition(const std::vector<Label>& labels) {
  int mask = 0;
  for (const Label label : labels) mask |= 1 << static_cast<int>(label);
  // Few signals have a label, so it is quickest to start from those.
  const bool needs_label = std::ranges::count(labels, Label::kNone) == 0;
  return fmt::format(
      "{}(1 << coalesce((SELECT label FROM signal_labels WHERE signal_id = s.id "
      "ORDER BY id DESC LIMIT 1), 0)) & {}",
      needs_label ? "s.id IN (SELECT signal_id FROM signal_labels) AND " : "", mask);
}

void save_label(sqlite::Database& db, const SignalRow& row, const Verdict& verdict, Time now) {
  delete_labels(db, row.id);
  const Signal& s = row.signal;
  db.run(
      "INSERT INTO signal_labels VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?, ?, ?, ?, "
      "?, ?, ?)",
      row.id, verdict.label, verdict.note, now.time_since_epoch().count(), row.project_id,
      row.recording_id.value_or(RecordingId{}), file_unit_of(row),
      row.recording_id ? row.recording : row.unit, s.type, s.time_s, s.frequency_hz,
      s.drift_hz_per_s, s.frequency_error_hz, s.drift_error_hz_per_s, s.resolution_hz, s.first_s,
      s.last_s);
}

void delete_labels(sqlite::Database& db, SignalId signal) {
  db.run("DELETE FROM signal_labels WHERE signal_id = ?", signal);
}

SignalId merged_signal_id(sqlite::Database& db, SignalId signal) {
  while (const auto next = db.integer("SELECT merged_into FROM signal_ids WHERE id = ?", signal)) {
    signal = SignalId{*next};
  }
  return signal;
}

std::vector<StoredLabel> latest_labels(sqlite::Database& db, ProjectId project) {
  return all_rows<StoredLabel>(
      db.query(labels_where("project_id = ? AND l.id = (SELECT max(id) FROM signal_labels "
                            "WHERE signal_id = l.signal_id) ORDER BY signal_id"),
               project),
      read_label);
}

std::vector<ProjectId> projects_with_labels(sqlite::Database& db) {
  return all_rows<ProjectId>(db.query("SELECT DISTINCT project_id FROM signal_labels ORDER BY 1"));
}

std::vector<StoredLabel> labels_of(sqlite::Database& db, RecordingId recording) {
  return all_rows<StoredLabel>(db.query(labels_where("recording_id = ?"), recording), read_label);
}

int64_t count_labels_of(sqlite::Database& db, RecordingId recording) {
  return only_row<int64_t>(db.query(
      "SELECT count(DISTINCT signal_id) FROM signal_labels WHERE recording_id = ?", recording));
}

int64_t count_labels_of(sqlite::Database& db, ProjectId project) {
  return only_row<int64_t>(db.query(
      "SELECT count(DISTINCT signal_id) FROM signal_labels WHERE project_id = ?", project));
}

void move_label(sqlite::Database& db, const StoredLabel& label) {
  const Signal& s = label.place;
  db.run(
      "UPDATE signal_labels SET recording_id = ?, time_s = ?, frequency_hz = ?, "
      "drift_hz_per_s = ?, frequency_error_hz = ?, drift_error_hz_per_s = ?, resolution_hz = ?, "
      "first_s = ?, last_s = ? WHERE id = ?",
      label.recording.value_or(RecordingId{}), s.time_s, s.frequency_hz, s.drift_hz_per_s,
      s.frequency_error_hz, s.drift_error_hz_per_s, s.resolution_hz, s.first_s, s.last_s, label.id);
}

bool has_unsettled_labels(sqlite::Database& db) {
  return db.exists("SELECT 1 FROM signal_labels WHERE unsettled");
}

void unsettle_labels(sqlite::Database& db, SignalId signal) {
  db.run("UPDATE signal_labels SET unsettled = 1 WHERE signal_id = ?", signal);
}

std::vector<StoredLabel> unsettled_labels_near(sqlite::Database& db, const SignalRow& row,
                                               double low_hz, double high_hz) {
  static const std::string kSql =
      labels_where("signal_id = ? AND +unsettled UNION ") +
      labels_where(
          "recording_id = ? AND unsettled = 1 AND unit_id = ? AND frequency_hz BETWEEN ? AND ?");
  return all_rows<StoredLabel>(db.query(kSql, row.id, row.recording_id.value_or(RecordingId{}),
                                        file_unit_of(row), low_hz, high_hz),
                               read_label);
}

void settle_label(sqlite::Database& db, int64_t label, SignalId signal) {
  db.run("UPDATE signal_labels SET signal_id = ?, unsettled = 0 WHERE id = ?", signal, label);
}

}  // namespace chirpgrid::server::store
