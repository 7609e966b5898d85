// The table of labels: see schema/18_vetting.sql.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid::server::store {

// What a signal's labels say together: the latest one, with the notes of all.
struct Verdict {
  Label label = Label::kNone;
  std::string note;
};

Verdict verdict_on(sqlite::Database& db, SignalId signal);
bool has_labels(sqlite::Database& db);
// An SQL condition on the signal `s`: its label is one of these.
std::string label_condition(const std::vector<Label>& labels);

struct StoredLabel {
  int64_t id = 0;
  SignalId signal{};
  Time labelled_at;
  std::string project;
  std::optional<RecordingId> recording;  // It may have been removed.
  std::string origin_name;
  Signal place;  // Its signal's type, track and times when it was labelled.
};

// In place of those that the signal has.
void save_label(sqlite::Database& db, const SignalRow& row, const Verdict& verdict, Time now);
void delete_labels(sqlite::Database& db, SignalId signal);
// The id that has the labels of this one, and of all that it was merged with.
SignalId merged_signal_id(sqlite::Database& db, SignalId signal);

// The latest of each signal, in order of the signals' ids.
std::vector<StoredLabel> latest_labels(sqlite::Database& db, ProjectId project);
std::vector<ProjectId> projects_with_labels(sqlite::Database& db);
std::vector<StoredLabel> labels_of(sqlite::Database& db, RecordingId recording);
int64_t count_labels_of(sqlite::Database& db, RecordingId recording);
int64_t count_labels_of(sqlite::Database& db, ProjectId project);
// Writes its recording and place.
void move_label(sqlite::Database& db, const StoredLabel& label);

// A label is unsettled while it may belong to another signal than its own.

bool has_unsettled_labels(sqlite::Database& db);
void unsettle_labels(sqlite::Database& db, SignalId signal);
// The signal's own, and those of its recording or unit file that lie in the range.
std::vector<StoredLabel> unsettled_labels_near(sqlite::Database& db, const SignalRow& row,
                                               double low_hz, double high_hz);
void settle_label(sqlite::Database& db, int64_t label, SignalId signal);

}  // namespace chirpgrid::server::store
