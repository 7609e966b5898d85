#include "server/store/work/projects.h"

#include <fmt/core.h>

#include "common/text.h"
#include "server/base/refusal.h"
#include "server/base/request_limits.h"
#include "server/store/rows.h"

namespace chirpgrid::server::store {

bool insert_project(sqlite::Database& db, std::string_view name, int32_t priority) {
  return db.run(
             "INSERT INTO projects (name, priority, private_signals) VALUES (?, ?, 1) "
             "ON CONFLICT DO NOTHING",
             name, priority) > 0;
}

void update_project(sqlite::Database& db, const Project& project) {
  db.run("UPDATE projects SET priority = ?, paused = ? WHERE id = ?", project.priority,
         project.paused, project.id);
}

std::vector<Project> all_projects(sqlite::Database& db) {
  return all_rows<Project>(
      db.query("SELECT id, name, priority, paused FROM projects WHERE NOT removed "
               "ORDER BY priority DESC, id"));
}

std::vector<ProjectId> credited_projects(sqlite::Database& db) {
  return all_rows<ProjectId>(db.query("SELECT id FROM projects"));
}

Project project_named(sqlite::Database& db, std::string_view name) {
  std::string names;
  for (const Project& project : all_projects(db)) {
    if (project.name == name) return project;
    names += (names.empty() ? "" : ", ") + project.name;
  }
  throw Refusal(
      Refusal::Kind::kNotFound,
      fmt::format("there is no project \"{}\"; the server has {}",
                  printable(name.substr(0, kMaxNameBytes)), names.substr(0, kMaxTextBytes)));
}

int64_t count_units(sqlite::Database& db, ProjectId project, UnitState state) {
  return db
      .integer("SELECT units FROM unit_counts WHERE project_id = ? AND state = ?", project, state)
      .value_or(0);
}

v1::UnitCounts count_project_units(sqlite::Database& db, ProjectId project) {
  v1::UnitCounts units;
  units.set_queued(count_units(db, project, UnitState::kQueued));
  units.set_leased(count_units(db, project, UnitState::kLeased));
  units.set_checking(count_units(db, project, UnitState::kChecking));
  units.set_done(count_units(db, project, UnitState::kDone));
  units.set_parked(count_units(db, project, UnitState::kParked));
  units.set_total(units.queued() + units.leased() + units.checking() + units.done() +
                  units.parked());
  return units;
}

}  // namespace chirpgrid::server::store
