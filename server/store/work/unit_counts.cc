#include "server/store/work/unit_counts.h"

#include "server/store/work/projects.h"

namespace chirpgrid::server::store {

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
