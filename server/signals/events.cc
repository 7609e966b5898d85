#include "server/signals/events.h"

#include <algorithm>

#include "server/base/refusal.h"
#include "server/signals/catalogue.h"
#include "server/store/recordings/searches.h"
#include "server/store/signals/scans.h"
#include "server/store/work/units.h"
#include "workunits/signals/events/finder.h"
#include "workunits/signals/events/inference.h"
#include "workunits/signals/events/rows.h"

namespace chirpgrid::server {
namespace {

class StoredScans final : public ScanArchive {
 public:
  StoredScans(sqlite::Database& db, const store::DataFolder& folder) : db_(db), folder_(folder) {}

  std::vector<CadenceRecording> recordings() override {
    std::vector<CadenceRecording> scans;
    for (const RecordingId id : store::recordings_in_cadences(db_)) {
      const store::RecordingRow row = store::find_recording(db_, id).value();
      scans.push_back({row, row.id, row.project});
    }
    return scans;
  }

  std::vector<ScanUnit> units_of(RecordingId id) override {
    std::vector<ScanUnit> units;
    for (const store::StoredScanUnit& stored : store::scan_units(db_, id)) {
      try {
        units.push_back(scan_unit_of(parse_searched_unit(stored)));
        units.back().is_searched = stored.is_searched;
      } catch (const InputError&) {
        continue;  // `gpuserver check` names it.
      }
    }
    return units;
  }

  void read_units(RecordingId /*id*/, const std::vector<UnitId>& units, bool with_recorded,
                  const std::function<void(const UnitSamples&)>& visit) override {
    for (const UnitId unit : units) {
      if (const std::optional<UnitSamples> samples = load(unit, with_recorded)) visit(*samples);
    }
  }

  std::vector<UnitRow> kept_rows(RecordingId id) override {
    return store::kept_rows(db_, id, events::kRowStep);
  }

 private:
  std::optional<UnitSamples> load(UnitId unit, bool with_recorded) {
    const store::MergeInput input = store::merge_input(db_, unit);
    UnitSamples samples{parse_searched_unit(input), {}, store::polarisation_of(db_, unit)};
    samples.reader = &reader_of(samples.unit);
    try {
      samples.unit.settings.mutable_samples()->set_data(
          folder_.load_samples(store::unit_input(db_, unit).samples_sha256));
      if (with_recorded && input.recorded_sha256)
        samples.recorded = folder_.load_samples(*input.recorded_sha256);
    } catch (const Refusal&) {
      return std::nullopt;  // They were freed, or are damaged.
    }
    return samples;
  }

  sqlite::Database& db_;
  const store::DataFolder& folder_;
};

}  // namespace

std::unique_ptr<ScanArchive> stored_scans(sqlite::Database& db, const store::DataFolder& folder) {
  return std::make_unique<StoredScans>(db, folder);
}

std::vector<Event> list_events(sqlite::Database& db, const store::DataFolder& folder,
                               const EventQuery& query) {
  store::StoredCatalogue catalogue(db);
  StoredScans scans(db, folder);
  return list_events(catalogue, scans, query);
}

std::optional<Event> find_event(sqlite::Database& db, const store::DataFolder& folder,
                                SignalId id) {
  store::StoredCatalogue catalogue(db);
  const std::optional<UnflaggedSignal> signal = store::find_stored_signal(db, id);
  if (!signal) return std::nullopt;
  StoredScans scans(db, folder);
  return event_of(catalogue, scans, signal->row);
}

std::vector<EventPanel> draw_event(sqlite::Database& db, const store::DataFolder& folder,
                                   const Event& event) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  StoredScans scans(db, folder);
  return std::move(draw_events(scans, {&event, 1}).front());
}

std::vector<CadenceRecording> scans_beside(sqlite::Database& db, RecordingId recording) {
  const store::RecordingRow own = store::find_recording(db, recording).value();
  std::vector<CadenceRecording> scans;
  for (const store::RecordingRow& row : store::recordings_of(db, own.project)) {
    if (!own.cadence.empty() && row.cadence == own.cadence)
      scans.push_back({row, row.id, row.project});
  }
  return scans;
}

void keep_tracks(const store::DataFolder& folder, store::Writer& writer, RecordingId recording) {
  sqlite::Database& db = writer.db();
  std::vector<UnitRow> rows;
  {
    store::StoredCatalogue catalogue(db);
    std::vector<CadenceRecording> cadence = scans_beside(db, recording);
    if (cadence.empty()) return;
    StoredScans scans(db, folder);
    rows = events::rows_round_tracks(events::read_cadence(catalogue, std::move(cadence)), scans,
                                     recording);
  }
  writer.transact([&] { store::replace_kept_rows(db, recording, rows, events::kRowStep); });
}

std::vector<std::string> infer_roles(sqlite::Database& db, ProjectId project) {
  std::vector<store::RecordingRow> rows = store::recordings_of(db, project);
  std::vector<RecordingFacts*> recordings;
  recordings.reserve(rows.size());
  for (store::RecordingRow& row : rows) recordings.push_back(&row);
  InferredRoles inferred = infer_cadences(recordings);
  for (const size_t i : inferred.changed) store::save_role(db, rows[i].id, rows[i]);
  return std::move(inferred.notes);
}

}  // namespace chirpgrid::server
