// Reading the table of signals. server/signals/catalogue.h adds the flags.

#pragma once

#include <functional>
#include <optional>

#include "common/sqlite.h"
#include "workunits/recordings/stream.h"
#include "workunits/signals/signal_query.h"

namespace chirpgrid::server::store {

// How the stream that holds a signal was tuned.
struct Receiver {
  double center_hz = 0;
  double rate_hz = 0;
  bool is_channel = false;    // Of a filter bank, with others beside it.
  double band_center_hz = 0;  // Of all those channels.
};

struct StoredSignal {
  SignalRow row;           // Without flags, and without what only its unit's settings tell.
  uint32_t detection = 0;  // The index of the one that gives it its type.
  std::optional<Receiver> receiver;
  std::optional<double> duration_s;  // Of its recording.
  bool off_target = false;           // Its recording is.
};

// Heeds all of the query but its flags. `visit` says whether to go on.
void scan_signals(sqlite::Database& db, const SignalQuery& query,
                  const std::function<bool(StoredSignal&)>& visit);
int64_t count_stored_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

// Follows a merged id to the signal that has taken it in.
std::optional<StoredSignal> find_stored_signal(sqlite::Database& db, SignalId id);

struct NumberedSignal {
  SignalId id{};
  Signal signal;
};

// The recording's signals whose box meets the range.
std::vector<NumberedSignal> signals_meeting(sqlite::Database& db, RecordingId recording,
                                            double low_hz, double high_hz);
// By power, the highest first.
std::vector<NumberedSignal> strongest_of(sqlite::Database& db, RecordingId recording, int count);

struct OffTargetScan {
  RecordingId id{};
  std::optional<Time> start;
  double duration_s = 0;
  bool frequency_is_offset = false;
};
// In order of their ids.
std::vector<OffTargetScan> off_target_scans(sqlite::Database& db, ProjectId project);

struct RecordedBand {
  double low_hz = 0;
  double high_hz = 0;
};
// It encloses all the recording's streams.
RecordedBand band_of_recording(sqlite::Database& db, RecordingId recording);

// A stream for each, in order, with the mean centre of its channels.
std::vector<Stream> segments_of_recording(sqlite::Database& db, RecordingId recording);

bool samples_were_freed(sqlite::Database& db, UnitId unit);

Finder finder_of_result(sqlite::Database& db, ResultId result);

}  // namespace chirpgrid::server::store
