#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// Says whether the name was new. Its signals start private.
bool insert_project(sqlite::Database& db, std::string_view name, int32_t priority);
void update_project(sqlite::Database& db, const Project& project);

// The highest priority first.
std::vector<Project> all_projects(sqlite::Database& db);
// Those and the removed ones, whose credit still counts.
std::vector<ProjectId> credited_projects(sqlite::Database& db);

// Throws Refusal, with the names that there are.
Project project_named(sqlite::Database& db, std::string_view name);

int64_t count_units(sqlite::Database& db, ProjectId project, UnitState state);

v1::UnitCounts count_project_units(sqlite::Database& db, ProjectId project);

}  // namespace chirpgrid::server::store
