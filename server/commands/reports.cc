#include "server/commands/reports.h"

#include <fmt/format.h>

#include "common/cli/json_output.h"
#include "common/json.h"
#include "common/text.h"
#include "common/utc.h"
#include "server/commands/operate.h"
#include "server/leaderboard/stats.h"
#include "server/management/restore.h"
#include "server/scheduler/rules.h"
#include "server/store/accounts/accounts.h"
#include "server/store/accounts/devices.h"
#include "server/store/trust/confirmation.h"
#include "server/store/trust/failures.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

Json unit_counts_json(const v1::UnitCounts& units) {
  return {{"total", units.total()},       {"queued", units.queued()}, {"leased", units.leased()},
          {"checking", units.checking()}, {"done", units.done()},     {"parked", units.parked()}};
}

Json host_row(const store::HostSummary& host, const store::DeviceSummary& summary, bool json) {
  const Device& device = summary.device;
  const std::optional<double> speed = measured_operations_per_s(device);
  Json row{{"account", number(host.account)},
           {"account_name", host.account_name},
           {"host", number(host.id)},
           {"host_name", host.name},
           {"state", host.banned    ? "banned"
                     : host.revoked ? "revoked"
                     : host.held    ? "held"
                                    : "ok"},
           {"seen_utc", utc_text(unix_s(host.seen_at))},
           {"model", summary.description.model},
           {"driver", summary.description.driver},
           {"client_version", summary.client_version},
           {"gflops", speed ? Json(*speed / 1e9) : Json()},
           {"results", device.accepted_results},
           {"rejected", summary.rejected_results},
           {"good_replicas", device.good_replicas},
           {"passed_tests", device.passed_tests},
           {"strikes", device.strikes}};
  if (json) {
    row["uuid"] = summary.description.uuid;
    row["memory_bytes"] = summary.description.memory_bytes;
  }
  return row;
}

}  // namespace

void print_status(sqlite::Database& db, bool json) {
  const sqlite::Transaction snapshot(db, sqlite::Transaction::Mode::kRead);
  const v1::GetStatusResponse status = read_status(db, std::chrono::system_clock::now());
  std::map<ProjectId, int64_t> unconfirmed =
      store::count_unconfirmed_units(db, Policy{}.probation_replicas);
  Json projects = Json::array();
  for (const v1::ProjectStatus& project : status.projects()) {
    Json row{
        {"name", project.name()}, {"priority", project.priority()}, {"paused", project.paused()}};
    const Json units = unit_counts_json(project.units());
    row.update(json ? Json{{"units", units}} : units);
    row[json ? "unconfirmed_units" : "unconfirmed"] =
        unconfirmed[store::project_named(db, project.name()).id];
    row["credit"] = project.credit();
    projects.push_back(row);
  }
  const int64_t held_hosts = store::count_held_hosts(db);
  if (json) {
    return print_json({{"projects", projects},
                       {"accounts", status.accounts()},
                       {"hosts", status.hosts()},
                       {"active_hosts", status.active_hosts()},
                       {"unchecked_results", status.unchecked_results()},
                       {"held_hosts", held_hosts}});
  }
  print_table(projects, "");
  fmt::print(
      "\nAccounts: {}. Hosts: {}, of which {} seen in the last hour. Results to check: {}.\n",
      status.accounts(), status.hosts(), status.active_hosts(), status.unchecked_results());
  if (held_hosts > 0) fmt::print("{}.\n", held_hosts_notice(held_hosts));
}

void print_hosts(sqlite::Database& db, std::optional<int64_t> account, int limit, bool json) {
  std::optional<AccountId> owner;
  if (account) owner = AccountId{*account};
  Json rows = Json::array();
  for (const store::HostSummary& host : store::list_hosts(db, owner, limit)) {
    std::vector<store::DeviceSummary> devices = store::list_devices(db, host.id);
    if (devices.empty()) devices.emplace_back();
    for (const store::DeviceSummary& device : devices) rows.push_back(host_row(host, device, json));
  }
  print_rows(rows, json, "No hosts.");
}

void print_parked(sqlite::Database& db, const std::string& project, bool json) {
  Json rows = Json::array();
  int64_t failed_but_queued = 0;
  for (const Project& chosen : chosen_projects(db, project)) {
    failed_but_queued += store::count_queued_units_with_uncounted_failures(db, chosen.id);
    for (const store::ParkedUnit& unit : store::parked_units(db, chosen)) {
      if (json) {
        rows.push_back({{"project", unit.project}, {"unit", unit.name}, {"reasons", unit.reasons}});
        continue;
      }
      for (const std::string& reason : unit.reasons) {
        rows.push_back({{"project", unit.project}, {"unit", unit.name}, {"reason", reason}});
      }
    }
  }
  print_rows(rows, json, "No unit is parked.");
  if (json || failed_but_queued == 0) return;
  fmt::print(
      "Queued units that failed for accounts with too little accepted work to park them: {}. "
      "--retry lets those accounts try again.\n",
      failed_but_queued);
}

void print_blocks(sqlite::Database& db, bool json) {
  Json rows = Json::array();
  for (const DeviceFilter& block : store::all_blocks(db)) {
    rows.push_back({{"model", block.model},
                    {"driver", block.driver},
                    {"client_version", block.client_version}});
  }
  print_rows(rows, json, "Nothing is blocked.");
}

void print_recalled(int64_t results, bool json) {
  json ? print_json({{"recalled", results}}) : fmt::print("Results recalled: {}.\n", results);
}

void print_retried(int64_t units, bool json) {
  json ? print_json({{"retried", units}}) : fmt::print("Units queued again: {}.\n", units);
}

void print_backup(const std::string& folder, const std::vector<std::string>& faults, bool json) {
  const std::string shown = printable(folder);  // A path need not be UTF-8, as JSON must.
  if (json) return print_json({{"folder", shown}, {"ok", faults.empty()}, {"faults", faults}});
  for (const std::string& fault : faults) fmt::print(stderr, "gpuserver: {}\n", fault);
  fmt::print("Backed up to {}.\n", shown);
}

void print_faults(const std::vector<std::string>& faults, bool json) {
  if (json) return print_json({{"ok", faults.empty()}, {"faults", faults}});
  for (const std::string& fault : faults) fmt::print("{}\n", printable(fault));
  if (faults.empty()) fmt::print("The database, the ledger and the sample files are in order.\n");
}

}  // namespace chirpgrid::server
