// The commands that bring work in, and those about recordings, search settings and masks.

#include <fmt/core.h>

#include <algorithm>

#include "common/cli/command_line.h"
#include "common/text.h"
#include "server/base/request_limits.h"
#include "server/commands/add.h"
#include "server/commands/command_line.h"
#include "server/commands/operate.h"
#include "server/commands/recording_reports.h"
#include "server/commands/report_command.h"
#include "server/recordings/retire.h"
#include "server/scheduler/intake.h"
#include "server/signals/events.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"
#include "workunits/formats/unit_file.h"
#include "workunits/intake/input_walk.h"
#include "workunits/intake/recording_flags.h"
#include "workunits/intake/request.h"
#include "workunits/intake/search_plan.h"

namespace chirpgrid::server {
namespace {

struct RecordingFlags {
  std::string project{kDefaultProject};
  std::string only_project;  // For lists, which by default show all.
  std::vector<std::string> paths;
  std::string path;
  std::string recording;
  RecordingRequest request;
  std::string note;
  int64_t id = 0;
  bool force = false;
  bool json = false;
};

void run_adding(const RecordingFlags& flags, const std::function<bool()>& add) {
  require_ordered(flags.request.selection);
  if (!as_usage(add)) throw CLI::RuntimeError();
}

void add_intake_commands(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  CLI::App& add = add_command(
      app, "add", "Add recordings or units to a project, whether or not the server runs",
      "add pass.sigmf-meta units/ --max-drift 150");
  as_setting(add.add_option("--project", flags->project, "Made if it is new (default: seti-like)"));
  add.add_flag("--json", flags->json, "Print JSON");
  add_input_flags(add, flags->paths, flags->request);
  add.callback([flags, folder] {
    run_adding(*flags, [&] {
      return add_files(folder.new_or_existing(), flags->project, flags->paths, flags->request,
                       flags->json);
    });
  });

  CLI::App& info =
      add_command(app, "info", "Say what a recording holds, and what had to be inferred",
                  "info capture.cu8 --sample-rate 2.4M");
  info.add_option("file", flags->path,
                  "SigMF, IQ WAV, .sdriq, raw IQ, GUPPI RAW, VDIF, DADA, .fil or .h5")
      ->required();
  info.add_flag("--verify", flags->request.reading.verify_checksum,
                "Read it all: count masked samples, and compare any checksum");
  info.add_flag("--json", flags->json, "Print JSON");
  add_reading_flags(info, flags->request.reading);
  info.callback(
      [flags] { print_recording_info(flags->path, flags->request.reading, flags->json); });
}

void add_settings_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  CLI::App& settings = add_command(
      app, "settings", "Show or change how a project searches the recordings added from now on",
      "settings --max-drift 200 --searches spikes,pulses");
  as_setting(settings.add_option("--project", flags->project, "(default: seti-like)"));
  settings.add_flag("--json", flags->json, "Print JSON");
  add_setting_flags(settings, flags->request.settings);
  settings.callback([flags, folder] {
    std::string stored;
    // A project may be set up before its first recording.
    Operator(flags->request.settings.empty() ? folder() : folder.made_if_new())
        .run([&](const Context& context) {
          const ProjectId project = store::project_named(context.db, flags->project).id;
          stored = store::project_settings(context.db, project);
          stored = as_usage([&] { return change_settings(stored, flags->request.settings); });
          store::set_project_settings(context.db, project, stored);
        });
    print_search_settings(stored, flags->json);
  });
}

void cancel_recording(const store::DataFolder& folder, const RecordingFlags& flags) {
  store::Writer writer(folder);
  std::vector<NamedSearch> searches =
      store::searches_of(writer.db(), chosen_recording(writer.db(), flags.recording).id);
  std::erase_if(searches, [&](const NamedSearch& search) {
    return flags.id != 0 && number(search.id) != flags.id;
  });
  if (searches.empty()) throw std::runtime_error(fmt::format("it has no search {}", flags.id));
  int64_t units = 0;
  for (const NamedSearch& search : searches) {
    const auto is_searched = [](const store::ListedUnit& unit) {
      return unit.state == UnitState::kDone;
    };
    const bool is_done =
        search.wholly_added &&
        std::ranges::all_of(store::units_of_search(writer.db(), search.id), is_searched);
    if (!is_done || flags.id != 0) units += cancel_search(writer, search.id);
  }
  fmt::print("Units cancelled: {}.\n", units);
}

void free_recording(const store::DataFolder& folder, const RecordingFlags& flags) {
  store::Writer writer(folder);
  const RecordingId recording = chosen_recording(writer.db(), flags.recording).id;
  const Freed freed = free_samples(folder, writer, recording, flags.force);
  fmt::print("Freed {}.\n", bytes_text(static_cast<double>(freed.bytes)));
  if (freed.kept_units == 0) return;
  fmt::print(
      "Units kept, since their results are unconfirmed: {}. Repeat this later, or give --force.\n",
      freed.kept_units);
}

void add_recording_actions(CLI::App& parent, const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  const auto add_action = [&](const std::string& name, const std::string& summary,
                              const std::string& more = "") -> CLI::App& {
    CLI::App& action = add_command(parent, name, summary, "recording " + name + " 7" + more);
    action.add_option("recording", flags->recording, "Its id or name")->required();
    return action;
  };

  CLI::App& search =
      add_action("search", "Search it again from its file, with the project's settings and these",
                 " --max-drift 200");
  search.add_option("--file", flags->path, "Where it is now, if it has moved");
  search.add_flag("--json", flags->json, "Print JSON");
  add_search_flags(search, flags->request);
  search.callback([flags, folder] {
    sqlite::Database db = folder().open();
    store::RecordingRow row = chosen_recording(db, flags->recording);
    if (!flags->path.empty()) row.path = flags->path;
    run_adding(*flags, [&] { return search_again(folder(), row, flags->request, flags->json); });
  });

  CLI::App& cancel = add_action("cancel", "Lease no more of its units; its results so far stay");
  cancel.add_option("--search", flags->id, "Only this one (default: all that are unfinished)");
  cancel.callback([flags, folder] { cancel_recording(folder(), *flags); });

  CLI::App& freeing = add_action("free", "Delete its units' samples, once it is done or cancelled");
  freeing.add_flag("--force", flags->force, "Also those whose results are unconfirmed");
  freeing.callback([flags, folder] { free_recording(folder(), *flags); });

  CLI::App& remove = add_action("remove", "Delete it with its units and signals; credit stays");
  remove.add_flag("--json", flags->json, "Print JSON");
  add_yes_flag(remove);
  remove.callback([flags, folder, &remove] {
    store::Writer writer(folder());
    const RecordingId recording = chosen_recording(writer.db(), flags->recording).id;
    confirm(remove, fmt::format("This deletes recording {}, with its signals.", flags->recording),
            Unattended::kGoOn);
    print_removed(remove_recording(folder(), writer, recording), flags->json);
  });

  CLI::App& label = add_action("label", "Say what it points at", " --off-target");
  add_label_flags(label, flags->request.labels);
  label.require_option(2, 0)->callback([flags, folder] {
    Operator(folder()).run([&](const Context& context) {
      store::RecordingRow row = chosen_recording(context.db, flags->recording);
      apply_labels(flags->request.labels, row);
      store::save_recording(context.db, row, context.now);
      for (const std::string& note : infer_roles(context.db, row.project)) tell("gpuserver", note);
      tell_of_unknown_starts(store::recordings_of(context.db, row.project));
    });
  });

  CLI::App& units = add_action("units", "List its units, with their times and bands");
  units.add_flag("--json", flags->json, "Print JSON");
  units.callback([flags, folder] {
    sqlite::Database db = folder().open();
    print_recording_units(db, chosen_recording(db, flags->recording).id, flags->json);
  });
}

using ProjectReport = void (*)(sqlite::Database&, const std::string&, bool);

void add_list_action(CLI::App& parent, const std::string& summary, ProjectReport report,
                     const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  CLI::App& list = add_command(parent, "list", summary, parent.get_name() + " list --json");
  list.add_option("--project", flags->only_project, "Only this project");
  list.add_flag("--json", flags->json, "Print JSON");
  list.callback([flags, report, folder] {
    sqlite::Database db = folder().open();
    report(db, flags->only_project, flags->json);
  });
}

void add_mask_actions(CLI::App& parent, const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  CLI::App& add = add_command(parent, "add", "Flag the signals between two sky frequencies",
                              "mask add 1574.4M 1576.4M --note 'GPS L1'");
  add_hertz_option(add, "low", flags->request.selection.low_hz, "Its lower edge")->required();
  add_hertz_option(add, "high", flags->request.selection.high_hz, "Its upper edge")->required();
  add.add_option("--note", flags->note, "What transmits there");
  as_setting(add.add_option("--project", flags->project, "(default: seti-like)"));
  add.callback([flags, folder] {
    const Selection& edges = flags->request.selection;
    require_ordered(edges);
    int64_t id = 0;
    Operator(folder.made_if_new()).run([&](const Context& context) {
      id =
          store::save_mask(context.db, store::project_named(context.db, flags->project).id,
                           {0, *edges.low_hz, *edges.high_hz, cleaned(flags->note, kMaxTextBytes)});
    });
    fmt::print("Added mask {} to {}.\n", id, flags->project);
  });

  CLI::App& remove = add_command(parent, "remove", "Take a mask away", "mask remove 3");
  remove.add_option("id", flags->id, "From mask list")->required();
  remove.callback([flags, folder] {
    Operator(folder()).run([&](const Context& context) {
      if (!store::delete_mask(context.db, flags->id))
        throw std::runtime_error(fmt::format("there is no mask {}", flags->id));
    });
  });
}

void add_unit_command(CLI::App& app, const ChosenFolder& folder) {
  const auto flags = std::make_shared<RecordingFlags>();
  CLI::App& unit = add_command(app, "unit", "Write a unit to a file, for gpuclient analyze",
                               "unit 42 -o 42.unit");
  unit.add_option("id", flags->id, "From recording units")->required();
  unit.add_option("-o,--output", flags->path, "The file")->required();
  unit.callback(
      [flags, folder] { write_unit_file(flags->path, load_unit(folder(), UnitId{flags->id})); });
}

}  // namespace

void add_recording_commands(CLI::App& app, const ChosenFolder& folder) {
  add_intake_commands(app, folder);
  add_settings_command(app, folder);
  CLI::App& recording =
      add_command(app, "recording", "List recordings, search one again, cancel, free or remove it",
                  "recording list");
  recording.require_subcommand(1);
  add_list_action(recording, "List recordings and their searches", print_recordings, folder);
  add_recording_actions(recording, folder);
  add_report_action(recording, folder);
  CLI::App& mask =
      add_command(app, "mask", "Name frequencies whose signals are flagged as interference",
                  "mask add 1574.4M 1576.4M");
  mask.require_subcommand(1);
  add_list_action(mask, "List the masks", print_masks, folder);
  add_mask_actions(mask, folder);
  add_unit_command(app, folder);
}

}  // namespace chirpgrid::server
