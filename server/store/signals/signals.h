// Reading the table of signals. workunits/signals/catalogue.h describes most of these.

#pragma once

#include <functional>
#include <optional>

#include "common/sqlite.h"
#include "server/base/records.h"
#include "workunits/recordings/stream.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid::server::store {

void scan_signals(sqlite::Database& db, const SignalQuery& query,
                  const std::function<bool(UnflaggedSignal&)>& visit);
int64_t count_stored_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

// Follows a merged id to the signal that has taken it in.
std::optional<UnflaggedSignal> find_stored_signal(sqlite::Database& db, SignalId id);

std::vector<NumberedSignal> signals_meeting(sqlite::Database& db, RecordingId recording,
                                            double low_hz, double high_hz);
std::vector<NumberedSignal> strongest_of(sqlite::Database& db, RecordingId recording, int count);

std::vector<OffTargetScan> off_target_scans(sqlite::Database& db, ProjectId project);

RecordedBand band_of_recording(sqlite::Database& db, RecordingId recording);

// A stream for each, in order, with the mean centre of its channels.
std::vector<Stream> segments_of_recording(sqlite::Database& db, RecordingId recording);

bool samples_were_freed(sqlite::Database& db, UnitId unit);

struct Finder {
  AccountId account_id{};
  std::string account;  // Empty if the account is deleted or banned.
  HostId host_id{};
  std::string device_model;
  Time reported_at;
};

Finder finder_of_result(sqlite::Database& db, ResultId result);

}  // namespace chirpgrid::server::store
