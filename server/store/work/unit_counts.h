#pragma once

#include "chirpgrid/v1/stats.pb.h"
#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

v1::UnitCounts count_project_units(sqlite::Database& db, ProjectId project);

}  // namespace chirpgrid::server::store
