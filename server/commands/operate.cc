#include "server/commands/operate.h"

#include <span>

#include "server/base/refusal.h"
#include "server/management/management.h"
#include "server/management/restore.h"
#include "server/scheduler/lease_life.h"
#include "server/store/accounts/devices.h"
#include "server/store/work/projects.h"
#include "server/validation/settlement.h"

namespace chirpgrid::server {
namespace {

// Few enough that a running server hardly waits.
constexpr size_t kRecallsPerCommit = 200;

}  // namespace

Operator::Operator(const store::DataFolder& folder) : writer_(folder) { finish_restore(folder); }

void Operator::run(const std::function<void(const Context&)>& step) {
  const Policy policy;
  writer_.transact([&] { step(live_context(writer_.db(), policy)); });
}

void Operator::change_project(const std::string& name,
                              const std::function<void(Project&)>& change) {
  run([&](const Context& context) {
    Project project = store::project_named(context.db, name);
    change(project);
    store::update_project(context.db, project);
  });
}

int64_t Operator::retry_parked(const std::string& project) {
  int64_t units = 0;
  run([&](const Context& context) {
    for (const Project& chosen : chosen_projects(context.db, project)) {
      units += retry_parked_units(context, chosen);
    }
  });
  return units;
}

int64_t Operator::recall(const DeviceFilter& filter, bool block) {
  if (store::live_results_matching(writer_.db(), filter).empty()) {
    throw Refusal(Refusal::Kind::kNotFound,
                  "no result that stands matches that. `gpuserver hosts` shows the exact names, "
                  "and `gpuserver block` shuts out devices that have none");
  }
  if (block) run([&](const Context& context) { store::insert_block(context.db, filter); });
  return recall_all(store::live_results_matching(writer_.db(), filter));
}

int64_t Operator::ban(const BanTarget& target, bool recall_results) {
  int64_t recalled = 0;
  for (const HostId host : set_banned(target, true)) {
    if (recall_results) recalled += recall_all(store::live_results_of(writer_.db(), host));
  }
  return recalled;
}

void Operator::unban(const BanTarget& target) { set_banned(target, false); }

std::vector<HostId> Operator::set_banned(const BanTarget& target, bool banned) {
  std::vector<HostId> hosts;
  run([&](const Context& context) {
    hosts = target.account ? ban_account(context, AccountId{*target.account}, banned)
                           : ban_host(context, HostId{target.host.value()}, banned);
  });
  return hosts;
}

int64_t Operator::recall_all(const std::vector<ResultId>& results) {
  int64_t recalled = 0;
  for (std::span rest(results); !rest.empty();) {
    const auto group = rest.first(std::min(rest.size(), kRecallsPerCommit));
    run([&](const Context& context) {
      for (const ResultId result : group) recalled += recall_result(context, result) ? 1 : 0;
    });
    rest = rest.subspan(group.size());
  }
  return recalled;
}

std::vector<Project> chosen_projects(sqlite::Database& db, const std::string& name) {
  if (name.empty()) return store::all_projects(db);
  return {store::project_named(db, name)};
}

}  // namespace chirpgrid::server
