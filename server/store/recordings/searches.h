// Searches of recordings, and which units are theirs. Settings and ranges are JSON.

#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "chirpgrid/v1/cleaning.pb.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/coverage/coverage.h"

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
  double analysis_share = 1;  // Of the search's units, those that are of this one's analysis.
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

int64_t count_freed_units(sqlite::Database& db, SearchId search);
// The size of its samples that are not freed.
int64_t kept_bytes(sqlite::Database& db, SearchId search);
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

// What the split took out of units before their search. No client is sent any of it.
struct NewCleaning {
  v1::Cleaning cleaning;
  std::optional<std::string> recorded_sha256;  // Names the sample file of the unit before cleaning.
  int64_t recorded_size_bytes = 0;
};

// Stores nothing if it is empty. A unit keeps its first cleaning, since signals refer to that one's
// detections by their numbers, but it takes the new file.
void save_cleaning(sqlite::Database& db, UnitId unit, const NewCleaning& cleaning);

// The oldest first.
std::vector<NamedSearch> searches_of(sqlite::Database& db, RecordingId recording);
// The newest first. Without a recording, those of all the projects' recordings.
std::vector<NamedSearch> named_searches(sqlite::Database& db,
                                        const std::vector<ProjectId>& projects,
                                        std::optional<RecordingId> recording, int64_t limit);
NamedSearch named_search(sqlite::Database& db, SearchId search);

std::vector<std::string> ranges_of_search(sqlite::Database& db, SearchId search);

struct WorkedUnit : StoredUnit {
  UnitState state = UnitState::kQueued;
  bool is_unconfirmed = false;  // As in trust/confirmation.h.
  StreamId stream{};            // This, the frame and the cleaning are only for a recording's unit.
};
using WorkedUnitVisitor = std::function<void(const WorkedUnit&)>;

void for_each_unit_of_search(sqlite::Database& db, SearchId search, int probation_replicas,
                             const WorkedUnitVisitor& visit);
// The projects' units that were added as files, among the server's `latest` units of any kind.
void for_each_file_unit(sqlite::Database& db, const std::vector<ProjectId>& projects,
                        int64_t latest, int probation_replicas, const WorkedUnitVisitor& visit);

}  // namespace chirpgrid::server::store
