// Searches and their units, with all that is needed to say what they have covered.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/store/recordings/searches.h"

namespace chirpgrid::server::store {

struct NamedSearch {
  SearchId id{};
  RecordingId recording{};
  std::string recording_name;
  std::string project_name;
  std::string settings = "{}";
  bool cancelled = false;
  bool wholly_added = false;
  // Its units as they were laid out, or its streams where those are more.
  int64_t rows_to_read = 0;
};

// The newest first. Without a recording, those of all the projects' recordings.
std::vector<NamedSearch> named_searches(sqlite::Database& db,
                                        const std::vector<ProjectId>& projects,
                                        std::optional<RecordingId> recording, int64_t limit);
NamedSearch named_search(sqlite::Database& db, SearchId search);

std::vector<std::string> ranges_of_search(sqlite::Database& db, SearchId search);

struct WorkedUnit {
  UnitState state = UnitState::kQueued;
  bool is_unconfirmed = false;  // As in trust/confirmation.h.
  std::string settings;         // A v1::Unit.
  std::string records;          // A v1::Result, which is empty if none stands.
  std::string cleaning;         // These two are only for a recording's unit.
  RecordingUnit place;
};
using WorkedUnitVisitor = std::function<void(const WorkedUnit&)>;

void for_each_unit_of_search(sqlite::Database& db, SearchId search, int probation_replicas,
                             const WorkedUnitVisitor& visit);
// The projects' units that were added as files, among the server's `latest` units of any kind.
void for_each_file_unit(sqlite::Database& db, const std::vector<ProjectId>& projects,
                        int64_t latest, int probation_replicas, const WorkedUnitVisitor& visit);

}  // namespace chirpgrid::server::store
