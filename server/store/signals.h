// Reading the table of signals. server/science/catalogue.h adds the flags.

#pragma once

#include <functional>
#include <optional>

#include "common/sqlite.h"
#include "server/signal_query.h"
#include "workunits/recordings/stream.h"

namespace chirpgrid::server::store {

struct StoredSignal {
  SignalRow row;           // Without flags, and without what only its unit's settings tell.
  uint32_t detection = 0;  // The index of the one that gives it its type.
  std::optional<double> receiver_center_hz;
  bool off_target = false;  // Its recording is.
};

// Heeds all of the query but its flags. `visit` says whether to go on.
void scan_signals(sqlite::Database& db, const SignalQuery& query,
                  const std::function<bool(StoredSignal&)>& visit);
int64_t count_stored_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

// Follows a merged id to the signal that has taken it in.
std::optional<StoredSignal> find_stored_signal(sqlite::Database& db, SignalId id);

bool has_off_target_recordings(sqlite::Database& db, ProjectId project);
// Whether any signal of the project's off-target recordings, in this range, passes the test.
bool any_off_target_signal(sqlite::Database& db, ProjectId project, double low_hz, double high_hz,
                           const std::function<bool(const SignalRow&)>& test);

// A stream for each, in order, with the mean centre of its channels.
std::vector<Stream> segments_of_recording(sqlite::Database& db, RecordingId recording);

bool samples_were_freed(sqlite::Database& db, UnitId unit);

Finder finder_of_result(sqlite::Database& db, ResultId result);

}  // namespace chirpgrid::server::store
