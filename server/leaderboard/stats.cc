#include "server/leaderboard/stats.h"

#include "common/version.h"
#include "server/credit/credit.h"
#include "server/store/accounts/accounts.h"
#include "server/store/work/projects.h"
#include "server/store/work/results.h"

namespace chirpgrid::server {

v1::GetStatusResponse read_status(sqlite::Database& db, Time now) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  v1::GetStatusResponse status;
  status.set_server_version(version());
  for (const Project& project : store::all_projects(db)) {
    v1::ProjectStatus& entry = *status.add_projects();
    entry.set_name(project.name);
    entry.set_priority(project.priority);
    entry.set_paused(project.paused);
    *entry.mutable_units() = store::count_project_units(db, project.id);
    entry.set_credit(credit_of(db, store::Board::kProject, number(project.id), now).total);
  }
  status.set_accounts(store::count_accounts(db));
  status.set_hosts(store::count_hosts_seen_since(db, Time{}));
  status.set_active_hosts(store::count_hosts_seen_since(db, now - std::chrono::hours(1)));
  status.set_unchecked_results(store::count_checks(db));
  return status;
}

}  // namespace chirpgrid::server
