// Reading the signals. Any connection will do, and nothing is written. A running server keeps them
// up to date to within a second or two.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/store/recordings/recordings.h"
#include "server/store/signals/signal_pieces.h"
#include "server/store/signals/signals.h"

namespace chirpgrid::server {

// One view of the database, which lasts as long as this does.
class StoredCatalogue final : public Catalogue {
 public:
  explicit StoredCatalogue(sqlite::Database& db) : db_(db) {}

  void scan(const SignalQuery& query, const std::function<bool(UnflaggedSignal&)>& visit) override {
    store::scan_signals(db_, query, visit);
  }
  std::vector<NumberedSignal> signals_meeting(RecordingId id, double low_hz,
                                              double high_hz) override {
    return store::signals_meeting(db_, id, low_hz, high_hz);
  }
  std::vector<NumberedSignal> strongest_of(RecordingId id, int count) override {
    return store::strongest_of(db_, id, count);
  }
  Hits hits_around(SignalId id, double time_s) override {
    return store::hits_around(db_, id, time_s);
  }
  RecordingFacts recording(RecordingId id) override {
    return store::find_recording(db_, id).value();
  }
  RecordedBand band_of_recording(RecordingId id) override {
    return store::band_of_recording(db_, id);
  }
  v1::Unit unit_settings(UnitId id) override;
  std::vector<FrequencyMask> frequency_masks(ProjectId id) override {
    return store::frequency_masks(db_, id);
  }
  std::vector<OffTargetScan> off_target_scans(ProjectId id) override {
    return store::off_target_scans(db_, id);
  }

 private:
  sqlite::Database& db_;
  sqlite::Transaction snapshot_{db_, sqlite::Transaction::Mode::kRead};
};

std::vector<SignalRow> list_signals(sqlite::Database& db, const SignalQuery& query);

// The rows that pass the query's filters, whatever its offset and limit. It stops at `enough`.
int64_t count_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

struct SignalDetection {
  UnitId unit_id{};
  v1::Detection detection;   // Its time is counted as the signal's is.
  bool side_effect = false;  // Leakage of the signal, or what it made another search report.
};

struct SignalDetail {
  SignalRow row;
  // From the units where it is strongest, 16 at most. Side effects come last, and else the
  // strongest first.
  std::vector<SignalDetection> detections;
  std::vector<store::Finder> finders;  // Of those units, the earliest first, and each account once.
};

// The id of a signal that has become part of another gives that one.
std::optional<SignalDetail> find_signal(sqlite::Database& db, SignalId id);

}  // namespace chirpgrid::server
