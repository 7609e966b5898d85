// The commands about projects, units, results and the data folder.

#include <fmt/core.h>

#include "common/cli/command_line.h"
#include "common/json.h"
#include "common/text.h"
#include "server/commands/command_line.h"
#include "server/commands/operate.h"
#include "server/commands/recording_reports.h"
#include "server/leaderboard/leaderboards.h"
#include "server/scheduler/intake.h"
#include "server/scheduler/lease_life.h"
#include "server/store/folder/backup.h"
#include "server/store/folder/integrity.h"
#include "server/store/site/site_projects.h"
#include "server/store/trust/confirmation.h"
#include "server/store/trust/failures.h"
#include "server/store/work/projects.h"

namespace chirpgrid::server {
namespace {

struct WorkFlags {
  std::string project;
  std::string description;
  std::string destination;
  int32_t priority = 0;
  bool retry = false;
  bool json = false;
};

Json unit_counts_json(const v1::UnitCounts& units) {
  return {{"total", units.total()},       {"queued", units.queued()}, {"leased", units.leased()},
          {"checking", units.checking()}, {"done", units.done()},     {"parked", units.parked()}};
}

void print_status(sqlite::Database db, bool json) {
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

void print_parked(sqlite::Database db, const std::string& project, bool json) {
  Json rows = Json::array();
  int64_t failed_but_queued = 0;
  for (const Project& chosen : chosen_projects(db, project)) {
    failed_but_queued += store::count_queued_units_with_uncounted_failures(db, chosen.id);
    for (const store::ParkedUnit& unit : store::parked_units(db, chosen)) {
      if (json) {
        rows.push_back({{"project", chosen.name}, {"unit", unit.name}, {"reasons", unit.reasons}});
        continue;
      }
      for (const std::string& reason : unit.reasons) {
        rows.push_back({{"project", chosen.name}, {"unit", unit.name}, {"reason", reason}});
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

void add_view_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<WorkFlags>();
  CLI::App& status = add_command(app, "status", "Show each project's progress", "status --json");
  status.add_flag("--json", flags->json, "Print JSON");
  status.callback([flags, folder] { print_status(open_to_view(folder()), flags->json); });

  CLI::App& parked =
      add_command(app, "parked", "List the units that failed too often, and why", "parked --retry");
  parked.add_option("--project", flags->project, "Only this project");
  parked.add_flag("--retry", flags->retry, "Queue them again instead");
  parked.add_flag("--json", flags->json, "Print JSON");
  parked.callback([flags, folder] {
    if (!flags->retry) return print_parked(folder().open(), flags->project, flags->json);
    int64_t units = 0;
    Operator(folder()).run([&](const Context& context) {
      for (const Project& chosen : chosen_projects(context.db, flags->project)) {
        units += retry_parked_units(context, chosen);
      }
    });
    flags->json ? print_json({{"retried", units}}) : fmt::print("Units queued again: {}.\n", units);
  });
}

void add_project_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<WorkFlags>();
  CLI::App& project = add_command(
      app, "project", "Create, pause, rank, describe or remove a project", "project pause survey");
  project.require_subcommand(1);
  const auto add_action = [&](const std::string& name, const std::string& summary,
                              const std::string& more = "") -> CLI::App& {
    CLI::App& action = add_command(project, name, summary, "project " + name + " survey" + more);
    action.add_option("name", flags->project, "The project")->required();
    return action;
  };
  using Change = std::function<void(sqlite::Database&, Project&)>;
  const auto changing = [flags, folder](const Change& change) {
    return [=] {
      Operator(folder()).run([&](const Context& context) {
        Project chosen = store::project_named(context.db, flags->project);
        change(context.db, chosen);
        store::update_project(context.db, chosen);
      });
    };
  };

  CLI::App& create = add_action("create", "Make a project", " --priority 5");
  create.add_option("--priority", flags->priority, "Higher ones are served first (default: 0)");
  create.callback([flags, folder] {
    Operator(folder.made_if_new()).run([&](const Context& context) {
      create_project(context.db, flags->project, flags->priority);
    });
  });
  add_action("pause", "Lease no more of its units; those that are out still count")
      .callback(changing([](sqlite::Database&, Project& chosen) { chosen.paused = true; }));
  add_action("resume", "Lease its units again")
      .callback(changing([](sqlite::Database&, Project& chosen) { chosen.paused = false; }));
  CLI::App& rank = add_action("priority", "Set its priority; equals share the fleet", " 5");
  rank.add_option("priority", flags->priority, "Higher ones are served first")->required();
  rank.callback(
      changing([flags](sqlite::Database&, Project& chosen) { chosen.priority = flags->priority; }));
  CLI::App& remove =
      add_action("remove", "Delete it with its recordings, units and signals; credit stays");
  remove.add_flag("--json", flags->json, "Print JSON");
  add_yes_flag(remove);
  remove.callback([flags, folder, &remove] {
    store::Writer writer(folder());
    const ProjectId chosen = store::project_named(writer.db(), flags->project).id;
    confirm(remove, fmt::format("This deletes {}, with its signals.", flags->project),
            Unattended::kGoOn);
    print_removed(remove_project(folder(), writer, chosen), flags->json);
  });
  const auto set_private = [&](bool is_private) {
    return changing([=](sqlite::Database& db, Project& chosen) {
      store::set_private_signals(db, chosen.id, is_private);
    });
  };
  add_action("private", "Keep its signals off the site, as a new project does")
      .callback(set_private(true));
  add_action("public", "Show its signals and sources on the site").callback(set_private(false));
  add_action("describe", "Say on the site what it searches", " 'Nearby stars at 1420 MHz'")
      .callback(changing([flags](sqlite::Database& db, Project& chosen) {
        store::set_project_description(db, chosen.id, flags->description);
      }))
      ->add_option("text", flags->description, "A line of plain text, of at most 1000 bytes")
      ->required();
}

void add_upkeep_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<WorkFlags>();
  CLI::App& backup = add_command(
      app, "backup", "Copy the data folder while the server runs; serve the copy to restore it",
      "backup /mnt/backups/monday");
  backup.add_option("folder", flags->destination, "New or empty")->required();
  backup.add_flag("--json", flags->json, "Print JSON");
  backup.callback([flags, folder] {
    const std::vector<std::string> faults = store::back_up(folder(), flags->destination);
    const std::string shown = printable(flags->destination);  // JSON must be UTF-8.
    if (flags->json) {
      print_json({{"folder", shown}, {"ok", faults.empty()}, {"faults", faults}});
    } else {
      for (const std::string& fault : faults) fmt::print(stderr, "gpuserver: {}\n", fault);
      fmt::print("Backed up to {}.\n", shown);
    }
    if (!faults.empty()) throw CLI::RuntimeError();
  });

  CLI::App& check =
      add_command(app, "check", "Verify the database, the ledger and the sample files", "check");
  check.add_flag("--json", flags->json, "Print JSON");
  check.callback([flags, folder] {
    const std::vector<std::string> faults = store::all_faults(folder());
    if (flags->json) {
      print_json({{"ok", faults.empty()}, {"faults", faults}});
    } else {
      for (const std::string& fault : faults) fmt::print("{}\n", printable(fault));
      if (faults.empty())
        fmt::print("The database, the ledger and the sample files are in order.\n");
    }
    if (!faults.empty()) throw CLI::RuntimeError();
  });
}

}  // namespace

void add_work_commands(CLI::App& app, const ChosenFolder& folder) {
  add_view_commands(app, folder);
  add_project_commands(app, folder);
  add_upkeep_commands(app, folder);
}

}  // namespace chirpgrid::server
