#include "server/recordings/retire.h"

#include <fmt/core.h>

#include <span>

#include "server/base/context.h"
#include "server/base/refusal.h"
#include "server/scheduler/lease_life.h"
#include "server/signals/events.h"
#include "server/signals/upkeep.h"
#include "server/store/recordings/recordings.h"
#include "server/store/recordings/removal.h"
#include "server/store/recordings/searches.h"
#include "server/store/signals/labels.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

// In transactions short enough that a running server hardly waits.
template <class Item, class Step>
void for_each_in_batches(store::Writer& writer, const std::vector<Item>& items, Step step) {
  constexpr size_t kItemsPerCommit = 200;
  for (std::span rest(items); !rest.empty();) {
    const auto batch = rest.first(std::min(rest.size(), kItemsPerCommit));
    writer.transact([&] {
      for (const Item& item : batch) step(item);
    });
    rest = rest.subspan(batch.size());
  }
}

int64_t remove_sample_file(const std::filesystem::path& path) {
  std::error_code missing;
  const uintmax_t size_bytes = std::filesystem::file_size(path, missing);
  return std::filesystem::remove(path) ? static_cast<int64_t>(size_bytes) : 0;
}

// An `add` that is under way then stops.
void cancel_searches_of(sqlite::Database& db, RecordingId recording) {
  for (const NamedSearch& search : store::searches_of(db, recording)) {
    store::cancel_search(db, search.id);
  }
}

// Its samples are needed for the tracks that the other scans have yet to show.
void require_searched_cadence(sqlite::Database& db, RecordingId recording) {
  for (const CadenceRecording& scan : scans_beside(db, recording)) {
    if (scan.off_target || scan.id == recording) continue;
    for (const NamedSearch& search : store::searches_of(db, scan.id)) {
      if (store::count_busy_units(db, search.id) == 0) continue;
      throw Refusal(Refusal::Kind::kInvalid,
                    fmt::format("recording {} of its cadence is still being searched, and its "
                                "signals must be measured in this one: wait, or give --force",
                                number(scan.id)));
    }
  }
}

// `owner` is a recording or a project.
Removed remove_units(const store::DataFolder& folder, store::Writer& writer, auto owner,
                     const std::function<void()>& finish) {
  sqlite::Database& db = writer.db();
  Removed removed{.signals = store::count_signals_of(db, owner),
                  .kept_labels = store::count_labels_of(db, owner)};
  // More may come in meanwhile.
  for (std::vector<UnitId> units;;) {
    writer.transact([&] {
      units = store::units_to_remove(db, owner);
      if (units.empty()) finish();
    });
    if (units.empty()) return removed;
    removed.units += std::ssize(units);
    for_each_in_batches(writer, units, [&](UnitId unit) {
      removed.unchecked_results += store::withdraw_unit(db, unit);
    });
    for_each_in_batches(writer, units, [&](UnitId unit) {
      for (const std::string& hash : store::sample_hashes_of(db, unit)) {
        if (store::are_samples_needed(db, hash)) continue;
        removed.freed_bytes += remove_sample_file(folder.samples(hash));
      }
      store::erase_unit(db, unit);
    });
  }
}

}  // namespace

int64_t cancel_search(store::Writer& writer, SearchId search) {
  sqlite::Database& db = writer.db();
  const Policy policy;
  writer.transact([&] { store::cancel_search(db, search); });
  int64_t unfinished = 0;
  for_each_in_batches(
      writer, store::units_of_search(db, search), [&](const store::ListedUnit& unit) {
        store::cancel_unit(db, unit.unit);
        refresh_unit(live_context(db, policy), unit.unit);
        unfinished += unit.state == UnitState::kDone || unit.state == UnitState::kCancelled ? 0 : 1;
      });
  return unfinished;
}

Freed free_samples(const store::DataFolder& folder, store::Writer& writer, RecordingId recording,
                   bool forced) {
  Freed freed;
  sqlite::Database& db = writer.db();
  if (!forced) require_searched_cadence(db, recording);
  catch_up_signals(folder);
  keep_tracks(folder, writer, recording);
  const std::vector<NamedSearch> searches = store::searches_of(db, recording);
  writer.transact([&] {
    for (const NamedSearch& search : searches) {
      if (const int64_t busy = store::count_busy_units(db, search.id)) {
        throw Refusal(Refusal::Kind::kInvalid,
                      fmt::format("{} of its units are still to be searched or checked: wait, or "
                                  "cancel the recording first",
                                  busy));
      }
      std::vector<UnitId> kept;
      if (!forced) kept = store::units_to_keep(db, search.id, Policy{}.probation_replicas);
      freed.kept_units += std::ssize(kept);
      store::mark_samples_freed(db, search.id, kept);
    }
  });
  for (const NamedSearch& search : searches) {
    for_each_in_batches(writer, store::sample_hashes_of(db, search.id),
                        [&](const std::string& hash) {
                          if (!store::are_samples_needed(db, hash))
                            freed.bytes += remove_sample_file(folder.samples(hash));
                        });
  }
  return freed;
}

Removed remove_units_of(const store::DataFolder& folder, store::Writer& writer,
                        RecordingId recording, const std::function<void()>& finish) {
  writer.transact([&] { cancel_searches_of(writer.db(), recording); });
  return remove_units(folder, writer, recording, finish);
}

Removed remove_recording(const store::DataFolder& folder, store::Writer& writer,
                         RecordingId recording) {
  return remove_units_of(folder, writer, recording,
                         [&] { store::delete_recording(writer.db(), recording); });
}

Removed remove_project(const store::DataFolder& folder, store::Writer& writer, ProjectId project) {
  sqlite::Database& db = writer.db();
  for_each_in_batches(writer, store::recordings_of(db, project),
                      [&](const store::RecordingRow& row) { cancel_searches_of(db, row.id); });
  return remove_units(folder, writer, project, [&] {
    store::delete_project(db, project);
    if (store::all_projects(db).empty()) store::insert_project(db, kDefaultProject, 0);
  });
}

}  // namespace chirpgrid::server
