// The results of a search with no server, as a server's database would give them.

#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/search/local_signals.h"
#include "client/search/remade_units.h"
#include "workunits/intake/search_plan.h"
#include "workunits/signals/events/scan_archive.h"

namespace chirpgrid {

class LocalCatalogue final : public Catalogue {
 public:
  // Where a recording's unit comes from.
  struct Source {
    RecordingId recording{};
    SearchId search{};
    UnitAddress address{};
  };
  struct RecordingUnit : ScanUnit {
    UnitAddress address;
  };

  LocalCatalogue(const std::filesystem::path& scratch_folder, std::vector<FrequencyMask> masks);

  // Any thread may call these. A unit with no source was a file.
  RecordingId add_recording(const RecordingFacts& facts, const std::vector<Stream>& streams);
  SearchId add_search(RecordingId id, const SearchPlan& plan);
  void add_unit(const SearchedUnit& unit, std::optional<Source> source);
  // Says that all the search's units have been made.
  void note_wholly_read(SearchId id);

  // Makes the signals, which may be read from then on. Gives what was searched.
  WorkTally finish();

  // A search lists all its rows, the strongest first, so of a query this heeds only the recording.
  void scan(const SignalQuery& query, const std::function<bool(UnflaggedSignal&)>& visit) override;
  std::vector<NumberedSignal> signals_meeting(RecordingId id, double low_hz,
                                              double high_hz) override;
  std::vector<NumberedSignal> strongest_of(RecordingId id, int count) override;
  Hits hits_around(SignalId id, double time_s) override { return signals_.hits_around(id, time_s); }
  RecordingFacts recording(RecordingId id) override { return recordings_.at(id).facts; }
  RecordedBand band_of_recording(RecordingId id) override;
  v1::Unit unit_settings(UnitId id) override { return file_units_.at(id); }
  std::vector<FrequencyMask> frequency_masks(ProjectId /*id*/) override { return masks_; }
  std::vector<OffTargetScan> off_target_scans(ProjectId id) override;

  // In no order. UnitRemaker makes them again.
  [[nodiscard]] const std::vector<RecordingUnit>& units_of(RecordingId id) const {
    return recordings_.at(id).units;
  }
  [[nodiscard]] const std::vector<Stream>& streams_of(RecordingId id) const {
    return recordings_.at(id).streams;
  }
  [[nodiscard]] int64_t recordings() const { return std::ssize(recordings_); }  // Ids count from 1.
  [[nodiscard]] int64_t size() const { return std::ssize(rows_); }

 private:
  using Rows = std::vector<const LocalSignals::Found*>;

  struct SearchedRecording {
    RecordingFacts facts;
    std::vector<Stream> streams;
    std::vector<RecordingUnit> units{};
    Rows strongest_first{};
    Rows narrow{};  // By low_hz.
    Rows wide{};
  };
  struct UnitOrigin {
    std::string name;
    std::optional<Source> source;
  };

  [[nodiscard]] UnflaggedSignal row_of(const LocalSignals::Found& found) const;

  std::mutex mutex_;
  std::vector<FrequencyMask> masks_;
  std::map<RecordingId, SearchedRecording> recordings_;
  std::map<UnitId, UnitOrigin> origins_;  // Only of units that have signals, as is the next.
  std::map<UnitId, v1::Unit> file_units_;
  LocalSignals signals_;
  WorkTally work_;
  std::vector<CoverageSurvey> surveys_;    // Of its searches, whose shares they hold until the end.
  std::vector<LocalSignals::Found> rows_;  // The strongest first.
};

}  // namespace chirpgrid
