// Reading the signals. Any connection will do, and nothing is written. A running server keeps them
// up to date to within a second or two.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "workunits/signals/signal_query.h"

namespace chirpgrid::server {

// Visits any number of rows, from one view of the database.
void for_each_signal(sqlite::Database& db, const SignalQuery& query,
                     const std::function<void(const SignalRow&)>& visit);

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query);

// The rows that pass the query's filters, whatever its offset and limit. It stops at `enough`.
int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

struct SignalDetection {
  UnitId unit_id{};
  SignalType type = SignalType::kSpike;
  double time_s = 0;  // Counted as the signal's is.
  double frequency_hz = 0;
  double drift_hz_per_s = 0;
  double power = 0;
  uint32_t fft_length = 0;
  double period_s = 0;
  double delay_s = 0;
  bool side_effect = false;  // A skirt of the signal, or what it made another search report.
};

struct SignalDetail {
  SignalRow row;
  // From the units where it is strongest, 16 at most. Side effects come last, and else the
  // strongest first.
  std::vector<SignalDetection> detections;
  std::vector<Finder> finders;  // Of those units, the earliest first, and each account once.
};

// The id of a signal that has become part of another gives that one.
std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id);

}  // namespace chirpgrid::server
