// Reading the table of signals.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/store/recordings/recordings.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/exports/export.h"

namespace chirpgrid::server::store {

// One view of the database, which lasts as long as this does.
class StoredCatalogue final : public Catalogue {
 public:
  explicit StoredCatalogue(sqlite::Database& db) : db_(db) {}

  void scan(const SignalQuery& query, const std::function<bool(UnflaggedSignal&)>& visit) override;
  std::vector<NumberedSignal> signals_meeting(RecordingId recording, double low_hz,
                                              double high_hz) override;
  std::vector<NumberedSignal> strongest_of(RecordingId recording, int count) override;
  Hits hits_around(SignalId id, double time_s) override {
    return store::hits_around(db_, id, time_s);
  }
  RecordingFacts recording(RecordingId id) override { return find_recording(db_, id).value(); }
  RecordedBand band_of_recording(RecordingId recording) override;
  v1::Unit unit_settings(UnitId id) override;
  std::vector<FrequencyMask> frequency_masks(ProjectId id) override {
    return store::frequency_masks(db_, id);
  }
  std::vector<OffTargetScan> off_target_scans(ProjectId project) override;

 private:
  sqlite::Database& db_;
  sqlite::Transaction snapshot_{db_, sqlite::Transaction::Mode::kRead};
};

int64_t count_stored_signals(sqlite::Database& db, const SignalQuery& query, int64_t enough);

// Follows a merged id to the signal that has taken it in.
std::optional<UnflaggedSignal> find_stored_signal(sqlite::Database& db, SignalId id);

// A stream for each, in order, with the mean centre of its channels.
std::vector<Stream> segments_of_recording(sqlite::Database& db, RecordingId recording);

bool samples_were_freed(sqlite::Database& db, UnitId unit);

struct Finder {
  AccountId account_id{};
  std::string account;  // Empty if the account is deleted or banned.
  std::string device_model;
  Time reported_at;
};

// Of the pieces' units, the earliest first, and each account once.
std::vector<Finder> finders_of(sqlite::Database& db, const std::vector<PieceId>& pieces);

// Gives nothing if the unit or its result is damaged.
using DetectionReader = std::function<std::optional<std::vector<v1::Detection>>(const StoredUnit&)>;

// Visits the detections of the units that are done, the highest peak power first. They are sorted
// on disk, so there may be any number. Of the query, all counts but order, flags and noise chance.
// Returns the units that it left out because their results are damaged.
std::vector<UnitId> for_each_detection(sqlite::Database& db, const SignalQuery& query,
                                       const DetectionReader& read,
                                       const std::function<void(const UnitDetection&)>& visit);

}  // namespace chirpgrid::server::store
