#include "server/signals/tally.h"

#include <algorithm>

#include "server/base/policy.h"
#include "server/signals/catalogue.h"
#include "server/store/recordings/recordings.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"
#include "workunits/intake/search_plan.h"

namespace chirpgrid::server {
namespace {

void count_units(UnitTally& tally, UnitState state, int64_t units) {
  if (state == UnitState::kDone) {
    tally.searched += units;
  } else if (state == UnitState::kParked) {
    tally.parked += units;
  } else if (state == UnitState::kCancelled) {
    tally.cancelled += units;
  } else {
    tally.waiting += units;
  }
}

// Counts the unit. Unless it is damaged, `use` then gets it with its scope.
void tally_unit(const store::WorkedUnit& row, UnitTally& tally,
                const std::function<void(const SearchedUnit&, const UnitScope&)>& use) {
  count_units(tally, row.state, 1);
  tally.unconfirmed += row.is_unconfirmed ? 1 : 0;
  try {
    const SearchedUnit unit = parse_searched_unit(row);
    if (!(unit.settings.band().sample_rate_hz() > 0)) return;
    tally.full += reader_of(unit).is_full(unit) ? 1 : 0;
    use(unit, scope_of(unit.settings));
  } catch (const InputError&) {
    return;  // `gpuserver check` and the export name it.
  }
}

}  // namespace

SearchCoverage coverage_of(sqlite::Database& db, const NamedSearch& search) {
  using enum CoverageSurvey::Progress;
  const std::vector<std::string> ranges = store::ranges_of_search(db, search.id);
  CoverageSurvey survey;
  const std::map<StreamId, Stream> streams = store::streams_of(db, search.recording);
  for (const std::string& range : ranges) {
    const Selection selection = parse_selection(range);
    for (const auto& [id, stream] : streams) survey.ask_for(id, stream, selection);
  }
  UnitTally units;
  const auto add = [&](const store::WorkedUnit& row) {
    const auto unsearched = row.state == UnitState::kCancelled ? kCancelled : kWaiting;
    tally_unit(row, units, [&](const SearchedUnit& unit, const UnitScope& scope) {
      survey.add(row.stream, unit, scope, row.state == UnitState::kDone ? kSearched : unsearched);
    });
  };
  store::for_each_unit_of_search(db, search.id, Policy{}.probation_replicas, add);
  return {survey.coverage(), search, ranges, units};
}

WorkTally tally_work(sqlite::Database& db, const SignalQuery& query, int64_t most_units) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  std::vector<ProjectId> projects;
  for (const Project& project : store::all_projects(db)) projects.push_back(project.id);
  projects = query.projects.value_or(projects);

  WorkTally tally;
  double asked_drift_hz_per_s = 0;
  const auto note_read = [&](const UnitTally& units, double drift_hz_per_s) {
    tally.unread_units -= units.total();
    tally.units.unconfirmed += units.unconfirmed;
    tally.units.full += units.full;
    asked_drift_hz_per_s = std::max(asked_drift_hz_per_s, drift_hz_per_s);
    if (units.searched == 0) return;
    tally.max_drift_hz_per_s = std::max(tally.max_drift_hz_per_s, drift_hz_per_s);
  };
  for (const NamedSearch& search :
       store::named_searches(db, projects, query.recording, most_units)) {
    if (query.recording) {
      const store::UnitsByState units = store::count_units_by_state(db, search.id);
      for (const UnitState state : kLiveUnitStates)
        count_units(tally.units, state, units.at(static_cast<size_t>(state)));
    }
    if (search.rows_to_read > most_units) continue;
    most_units -= search.rows_to_read;
    const SearchCoverage& coverage = tally.searches.emplace_back(coverage_of(db, search));
    note_read(coverage.units, coverage.max_drift_hz_per_s);
  }
  if (!query.recording) {
    for (const ProjectId project : projects) {
      for (const UnitState state : kLiveUnitStates)
        count_units(tally.units, state, store::count_units(db, project, state));
    }
    const auto read_file_unit = [&](const store::WorkedUnit& row) {
      UnitTally one;
      double drift_hz_per_s = 0;
      tally_unit(row, one, [&](const SearchedUnit&, const UnitScope& scope) {
        drift_hz_per_s = scope.depth.max_drift_hz_per_s;
      });
      note_read(one, drift_hz_per_s);
    };
    store::for_each_file_unit(db, projects, most_units, Policy{}.probation_replicas,
                              read_file_unit);
  }
  std::ranges::reverse(tally.searches);
  tally.unread_units += tally.units.total();
  if (tally.units.searched == 0) tally.max_drift_hz_per_s = asked_drift_hz_per_s;
  return tally;
}

}  // namespace chirpgrid::server
