#include "server/signals/tally.h"

#include <algorithm>

#include "chirpgrid/v1/result.pb.h"
#include "server/base/policy.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

class WorkTallier {
 public:
  WorkTallier(sqlite::Database& db, int64_t most_units) : db_(db), units_left_(most_units) {}

  void count_states(ProjectId project) {
    for (const UnitState state : kLiveUnitStates) {
      tally_.units.count(state, store::count_units(db_, project, state));
    }
  }

  void count_states(SearchId search) {
    const auto units = store::count_units_by_state(db_, search);
    for (const UnitState state : kLiveUnitStates) {
      tally_.units.count(state, units.at(static_cast<size_t>(state)));
    }
  }

  void read_search(const store::NamedSearch& search) {
    if (search.rows_to_read > units_left_) return;
    units_left_ -= search.rows_to_read;
    const SearchCoverage& coverage = tally_.searches.emplace_back(coverage_of(db_, search));
    note_units(coverage.units, coverage.max_drift_hz_per_s);
  }

  void read_file_units(const std::vector<ProjectId>& projects) {
    const auto read = [&](const store::WorkedUnit& row) {
      v1::Unit unit;
      v1::Result result;
      UnitTally one;
      one.count(row.state, 1);
      one.unconfirmed = row.is_unconfirmed ? 1 : 0;
      one.full = result.ParseFromString(row.records) && result.overflow() ? 1 : 0;
      note_units(one, unit.ParseFromString(row.settings) ? drift_limit_hz_per_s(unit) : 0);
    };
    store::for_each_file_unit(db_, projects, units_left_, Policy{}.probation_replicas, read);
  }

  WorkTally finish() {
    std::ranges::reverse(tally_.searches);
    tally_.unread_units = tally_.units.total() - units_read_;
    if (tally_.units.searched == 0) tally_.max_drift_hz_per_s = asked_drift_hz_per_s_;
    return std::move(tally_);
  }

 private:
  void note_units(const UnitTally& units, double drift_hz_per_s) {
    units_read_ += units.total();
    tally_.units.unconfirmed += units.unconfirmed;
    tally_.units.full += units.full;
    asked_drift_hz_per_s_ = std::max(asked_drift_hz_per_s_, drift_hz_per_s);
    if (units.searched == 0) return;
    tally_.max_drift_hz_per_s = std::max(tally_.max_drift_hz_per_s, drift_hz_per_s);
  }

  sqlite::Database& db_;
  int64_t units_left_;
  int64_t units_read_ = 0;
  double asked_drift_hz_per_s_ = 0;
  WorkTally tally_;
};

}  // namespace

bool WorkTally::leaves_something_out() const {
  return units.searched < units.total() || units.full > 0 ||
         std::ranges::any_of(searches, &SearchCoverage::leaves_something_out);
}

WorkTally tally_work(sqlite::Database& db, const SignalQuery& query, int64_t most_units) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  std::vector<ProjectId> projects;
  for (const Project& project : store::all_projects(db)) projects.push_back(project.id);
  projects = query.projects.value_or(projects);

  WorkTallier tallier(db, most_units);
  for (const store::NamedSearch& search :
       store::named_searches(db, projects, query.recording, most_units)) {
    if (query.recording) tallier.count_states(search.id);
    tallier.read_search(search);
  }
  if (!query.recording) {
    for (const ProjectId project : projects) tallier.count_states(project);
    tallier.read_file_units(projects);
  }
  return tallier.finish();
}

}  // namespace chirpgrid::server
