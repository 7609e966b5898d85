// Searches of recordings, and which units are theirs. Settings and ranges are JSON.

#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

std::string project_settings(sqlite::Database& db, ProjectId project);
void set_project_settings(sqlite::Database& db, ProjectId project, const std::string& settings);

// Inserts the search, or takes its cancellation back. With `as_newest`, it counts as asked for now.
SearchId save_search(sqlite::Database& db, RecordingId recording, const std::string& settings,
                     bool as_newest, Time now);
// Or removed.
bool is_cancelled(sqlite::Database& db, SearchId search);

struct RangeProgress {
  int64_t id = 0;
  int64_t streams_added = 0;
};
RangeProgress save_search_range(sqlite::Database& db, SearchId search, const std::string& ranges,
                                int64_t streams, int64_t units);
void set_range_progress(sqlite::Database& db, const RangeProgress& progress);
// Those that its newest search was last given.
std::string latest_ranges(sqlite::Database& db, RecordingId recording);

struct RecordingUnit {
  UnitId unit{};
  SearchId search{};
  StreamId stream{};
  double start_s = 0;
  double duration_s = 0;
  double low_hz = 0;
  double high_hz = 0;
};
// Inserts the row, or undoes the unit's cancellation and the freeing of its samples.
void save_recording_unit(sqlite::Database& db, const RecordingUnit& unit);

struct ListedUnit : RecordingUnit {
  std::string name;
  UnitState state = UnitState::kQueued;
};
std::vector<ListedUnit> units_of_search(sqlite::Database& db, SearchId search);

using UnitsByState = std::array<int64_t, kLiveUnitStates.size()>;
UnitsByState count_units_by_state(sqlite::Database& db, SearchId search);

struct SearchSummary {
  SearchId id{};
  std::string settings;
  bool cancelled = false;
  bool wholly_added = false;
  UnitsByState units_by_state{};
  int64_t freed_units = 0;
  int64_t kept_bytes = 0;  // With the samples from before cleaning.

  [[nodiscard]] int64_t total_units() const {
    return std::accumulate(units_by_state.begin(), units_by_state.end(), int64_t{0});
  }
  [[nodiscard]] int64_t units(UnitState state) const {
    return units_by_state.at(static_cast<size_t>(state));
  }
};
// The oldest first.
std::vector<SearchSummary> searches_of(sqlite::Database& db, RecordingId recording);
// Without the samples from before cleaning, of which a layout knows nothing.
int64_t kept_unit_bytes(sqlite::Database& db, SearchId search);

void cancel_search(sqlite::Database& db, SearchId search);
// Also drops the wish for a replica, and lets its leases expire. The caller refreshes it.
void cancel_unit(sqlite::Database& db, UnitId unit);

// Those that are neither done nor cancelled, or that have a second copy under way.
int64_t count_busy_units(sqlite::Database& db, SearchId search);
// Those whose results are unconfirmed, and not from the operator's machine.
std::vector<UnitId> units_to_keep(sqlite::Database& db, SearchId search, int probation_replicas);
// For a search with no busy units. After this, no result is taken but for those that are kept.
void mark_samples_freed(sqlite::Database& db, SearchId search, const std::vector<UnitId>& kept);
std::vector<std::string> sample_hashes_of(sqlite::Database& db, SearchId search);
bool are_samples_needed(sqlite::Database& db, const std::string& sha256);

// Of the devices that have asked for work since then, together.
double fleet_operations_per_s(sqlite::Database& db, Time since);

}  // namespace chirpgrid::server::store
