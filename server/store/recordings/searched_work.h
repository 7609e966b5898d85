// Searches and their units, with all that is needed to say what they have covered.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/store/recordings/searches.h"
#include "server/store/signals/signal_pieces.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid::server::store {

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
