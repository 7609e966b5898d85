#include "server/store/recordings/searched_work.h"

#include <fmt/ranges.h>

#include "server/store/rows.h"
#include "server/store/trust/confirmation.h"

namespace chirpgrid::server::store {
namespace {

constexpr std::string_view kNamedSearches = R"sql(
  SELECT s.id, r.id, r.name, p.name, settings, cancelled,
    NOT EXISTS (SELECT 1 FROM search_ranges WHERE search_id = s.id AND streams_added < streams),
    (SELECT sum(max(units, streams)) FROM search_ranges WHERE search_id = s.id)
  FROM searches s CROSS JOIN recordings r ON r.id = recording_id
  CROSS JOIN projects p ON p.id = r.project_id)sql";

void read_named_search(const sqlite::Rows& rows, NamedSearch& search) {
  read_columns(rows, search.id, search.recording, search.recording_name, search.project_name,
               search.settings, search.cancelled, search.wholly_added, search.rows_to_read);
}

// Of units u, after their state and whether they are unconfirmed.
constexpr std::string_view kWorkColumns = R"sql(
  (SELECT settings FROM unit_inputs WHERE unit_id = u.id),
  (SELECT records FROM result_records WHERE result_id = u.result_id))sql";

std::string project_ids_json(const std::vector<ProjectId>& projects) {
  std::vector<int64_t> ids;
  for (const ProjectId project : projects) ids.push_back(number(project));
  return fmt::format("[{}]", fmt::join(ids, ","));
}

}  // namespace

std::vector<NamedSearch> named_searches(sqlite::Database& db,
                                        const std::vector<ProjectId>& projects,
                                        std::optional<RecordingId> recording, int64_t limit) {
  return all_rows<NamedSearch>(
      db.query(fmt::format("{} WHERE {} AND p.id IN (SELECT value FROM json_each(?2)) "
                           "ORDER BY s.id DESC LIMIT ?3",
                           kNamedSearches, recording ? "recording_id = ?1" : "?1 IS NULL"),
               recording, project_ids_json(projects), limit),
      read_named_search);
}

NamedSearch named_search(sqlite::Database& db, SearchId search) {
  return only_row<NamedSearch>(db.query(fmt::format("{} WHERE s.id = ?", kNamedSearches), search),
                               read_named_search);
}

std::vector<std::string> ranges_of_search(sqlite::Database& db, SearchId search) {
  return all_rows<std::string>(
      db.query("SELECT ranges FROM search_ranges WHERE search_id = ? ORDER BY id", search));
}

void for_each_unit_of_search(sqlite::Database& db, SearchId search, int probation_replicas,
                             const WorkedUnitVisitor& visit) {
  sqlite::Rows rows =
      db.query(fmt::format("SELECT u.state, {}, {}, cleaning, "
                           "stream_id, start_s, duration_s, low_hz, high_hz "
                           "FROM recording_units JOIN units u ON u.id = recording_units.unit_id "
                           "LEFT JOIN unit_cleanings c ON c.unit_id = u.id WHERE search_id = ?2",
                           kIsUnconfirmedSql, kWorkColumns),
               probation_replicas, search);
  for (WorkedUnit unit; rows.next();) {
    UnitFrame& frame = unit.frame;
    read_columns(rows, unit.state, unit.is_unconfirmed, unit.settings, unit.records, unit.cleaning,
                 unit.stream, frame.start_s, frame.duration_s, frame.low_hz, frame.high_hz);
    if (unit.state != UnitState::kRemoved) visit(unit);
  }
}

void for_each_file_unit(sqlite::Database& db, const std::vector<ProjectId>& projects,
                        int64_t latest, int probation_replicas, const WorkedUnitVisitor& visit) {
  sqlite::Rows rows =
      db.query(fmt::format("SELECT u.state, {}, {} FROM units u "
                           "WHERE id > (SELECT max(id) FROM units) - ?2 "
                           "AND +state != ?3 AND +project_id IN (SELECT value FROM json_each(?4)) "
                           "AND NOT EXISTS (SELECT 1 FROM recording_units WHERE unit_id = u.id)",
                           kIsUnconfirmedSql, kWorkColumns),
               probation_replicas, latest, UnitState::kRemoved, project_ids_json(projects));
  for (WorkedUnit unit; rows.next();) {
    read_columns(rows, unit.state, unit.is_unconfirmed, unit.settings, unit.records);
    visit(unit);
  }
}

}  // namespace chirpgrid::server::store
