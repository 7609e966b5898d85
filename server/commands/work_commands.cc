// The commands about projects, units, results and the data folder.

#include <fmt/core.h>

#include "common/cli/command_line.h"
#include "common/text.h"
#include "server/commands/command_line.h"
#include "server/commands/operate.h"
#include "server/commands/recording_reports.h"
#include "server/commands/reports.h"
#include "server/scheduler/intake.h"
#include "server/store/folder/backup.h"
#include "server/store/folder/integrity.h"
#include "server/store/site/site_projects.h"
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

void add_view_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<WorkFlags>();
  CLI::App& status = add_command(app, "status", "Show each project's progress", "status --json");
  status.add_flag("--json", flags->json, "Print JSON");
  status.callback([flags, folder] {
    sqlite::Database db = folder().open();
    print_status(db, flags->json);
  });

  CLI::App& parked =
      add_command(app, "parked", "List the units that failed too often, and why", "parked --retry");
  parked.add_option("--project", flags->project, "Only this project");
  parked.add_flag("--retry", flags->retry, "Queue them again instead");
  parked.add_flag("--json", flags->json, "Print JSON");
  parked.callback([flags, folder] {
    sqlite::Database db = folder().open();
    if (!flags->retry) return print_parked(db, flags->project, flags->json);
    print_retried(Operator(folder()).retry_parked(flags->project), flags->json);
  });
}

void add_site_actions(CLI::App& project, const ChosenFolder& folder) {
  const auto flags = std::make_shared<WorkFlags>();
  using Change = std::function<void(sqlite::Database&, ProjectId)>;
  const auto add_action = [&](const std::string& name, const std::string& summary,
                              const std::string& more, const Change& change) -> CLI::App& {
    CLI::App& action = add_command(project, name, summary, "project " + name + " survey" + more);
    action.add_option("name", flags->project, "The project")->required();
    return *action.callback([=] {
      Operator(folder()).run([&](const Context& context) {
        change(context.db, store::project_named(context.db, flags->project).id);
      });
    });
  };
  add_action("private", "Keep its signals off the site, as a new project does", "",
             [](sqlite::Database& db, ProjectId id) { store::set_private_signals(db, id, true); });
  add_action("public", "Show its signals and sources on the site", "",
             [](sqlite::Database& db, ProjectId id) { store::set_private_signals(db, id, false); });
  add_action("describe", "Say on the site what it searches", " 'Nearby stars at 1420 MHz'",
             [flags](sqlite::Database& db, ProjectId id) {
               store::set_project_description(db, id, flags->description);
             })
      .add_option("text", flags->description, "A line of plain text, of at most 1000 bytes")
      ->required();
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
  const auto changing = [flags, folder](const std::function<void(Project&)>& change) {
    return [=] { Operator(folder()).change_project(flags->project, change); };
  };

  CLI::App& create = add_action("create", "Make a project", " --priority 5");
  create.add_option("--priority", flags->priority, "Higher ones are served first (default: 0)");
  create.callback([flags, folder] {
    Operator(folder.made_if_new()).run([&](const Context& context) {
      create_project(context.db, flags->project, flags->priority);
    });
  });
  add_action("pause", "Lease no more of its units; those that are out still count")
      .callback(changing([](Project& chosen) { chosen.paused = true; }));
  add_action("resume", "Lease its units again").callback(changing([](Project& chosen) {
    chosen.paused = false;
  }));
  CLI::App& rank = add_action("priority", "Set its priority; equals share the fleet", " 5");
  rank.add_option("priority", flags->priority, "Higher ones are served first")->required();
  rank.callback(changing([flags](Project& chosen) { chosen.priority = flags->priority; }));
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
  add_site_actions(project, folder);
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
    print_backup(flags->destination, faults, flags->json);
    if (!faults.empty()) throw CLI::RuntimeError();
  });

  CLI::App& check =
      add_command(app, "check", "Verify the database, the ledger and the sample files", "check");
  check.add_flag("--json", flags->json, "Print JSON");
  check.callback([flags, folder] {
    const std::vector<std::string> faults = store::all_faults(folder());
    print_faults(faults, flags->json);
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
