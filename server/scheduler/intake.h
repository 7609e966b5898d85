// How projects and units get into the server.

#pragma once

#include <string>

#include "chirpgrid/v1/unit.pb.h"
#include "server/store/folder/data_folder.h"
#include "server/store/work/units.h"
#include "workunits/analysis.h"

namespace chirpgrid::server {

// Throws Refusal if the name is taken or is not fit for a command line.
void create_project(sqlite::Database& db, const std::string& name, int32_t priority);

// Makes it if it is new.
ProjectId project_to_add_to(sqlite::Database& db, const std::string& name);

// All but the digest and the file's size. `settings` is the unit without its samples' data. Throws
// InputError for a unit that cannot be served.
store::NewUnit unit_row(ProjectId project, const v1::Unit& settings, std::string_view samples,
                        const UnitCost& cost);

// Saves the unit's samples, and returns the row for store::insert_unit. Two units are the same if
// project, samples and settings are, whatever their names. Throws InputError for a unit that cannot
// be searched or served.
store::NewUnit take_in_unit(const store::DataFolder& folder, ProjectId project, v1::Unit unit);

// With its samples. Throws Refusal if there is no such unit, or they are freed or lost.
v1::Unit load_unit(const store::DataFolder& folder, UnitId id);

}  // namespace chirpgrid::server
