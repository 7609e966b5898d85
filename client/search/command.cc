// gpuclient search: from recordings to signals on this machine, by the steps that a server takes.
//
//   read, clean, split   -->   bounded queue   -->   search, check, merge   -->   link, flag, write
//   (this thread)                                    (the devices' threads)       (this thread)

#include "client/search/command.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "client/offline/commands.h"
#include "client/search/device_pool.h"
#include "client/search/inputs.h"
#include "client/search/local_catalogue.h"
#include "client/search/local_scans.h"
#include "client/search/machine_output.h"
#include "client/search/memory_budget.h"
#include "client/search/output.h"
#include "client/search/report.h"
#include "common/cli/command_line.h"
#include "common/cli/progress_bar.h"
#include "common/os.h"
#include "gpu/probe/device_start.h"
#include "pages/report_file.h"
#include "workunits/input_error.h"
#include "workunits/intake/recording_flags.h"
#include "workunits/intake/request.h"
#include "workunits/intake/unit_making.h"
#include "workunits/recordings/quantities.h"
#include "workunits/signals/catalogue.h"

namespace chirpgrid {
namespace {

struct LocalSearchOptions {
  std::vector<std::string> paths;
  std::vector<std::string> off_target_paths;
  RecordingRequest request;
  std::vector<FrequencyMask> masks;
  std::string output_file;  // Or none, as is the next.
  std::string report_file;
  bool json = false;
  bool machine_readable = false;
  size_t pictures = 0;
  bool events = false;  // They take the place of the signals.
  EventQuery event_query;
  std::string device = "auto";
  unsigned threads = 0;  // For one on each core.
};

void require_scratch_space(const std::filesystem::path& folder, int64_t bytes) {
  const auto room = static_cast<int64_t>(std::filesystem::space(folder).available);
  if (bytes <= room) return;
  throw InputError(fmt::format(
      "it needs {} MiB of scratch space, and {} has {} MiB: set TMPDIR to a folder with more, or "
      "choose a range with --min-frequency and --max-frequency",
      bytes >> 20, folder.string(), room >> 20));
}

// The progress bar, for any thread.
class SharedProgress {
 public:
  SharedProgress(double total_operations, bool as_lines)
      : total_operations_(total_operations), as_lines_(as_lines) {}

  void add(double operations) {
    const std::scoped_lock lock(mutex_);
    done_operations_ += operations;
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_at_ < std::chrono::milliseconds(100)) return;
    shown_at_ = now;
    // The sum's rounding errors must not pass for progress, or they give an endless time left.
    const double done =
        std::clamp(std::round(1e6 * done_operations_ / total_operations_) / 1e6, 0.0, 1.0);
    as_lines_ ? print_progress_line(done) : bar_.show(done);
  }

  // For what writes to standard error. The bar comes back with the next progress.
  void without_bar(const std::function<void()>& write) {
    const std::scoped_lock lock(mutex_);
    bar_.erase();
    write();
  }

 private:
  std::mutex mutex_;
  ProgressBar bar_;
  double total_operations_;
  bool as_lines_;
  double done_operations_ = 0;
  std::chrono::steady_clock::time_point shown_at_;
};

bool is_filterbank(const SearchInput& input) {
  return input.plan && std::ranges::all_of(input.plan->parts, [](const SearchPart& part) {
           return part.bands.empty();
         });
}

class InputSearcher {
 public:
  InputSearcher(const LocalSearchOptions& options, DeviceStart& devices, bool only_filterbanks,
                double operations, LocalCatalogue& catalogue, SearchReport* report)
      : options_(options),
        devices_(devices),
        catalogue_(catalogue),
        report_(report),
        progress_(operations, options.machine_readable),
        pool_(pool_options(only_filterbanks)) {}

  void search(const std::vector<SearchInput>& inputs, InputWalk& walk) {
    for (const SearchInput& input : inputs) {
      submitted_operations_ = 0;
      try {
        input.plan ? submit_recording(input, *input.plan)
                   : submit(input, reread_unit(input), input.operations, {}, std::nullopt);
      } catch (const InputError& error) {
        progress_.without_bar([&] { walk.refuse(input.path.string() + ": " + error.what()); });
      }
      // Silence gives no units, and neither does the rest of a damaged file.
      progress_.add(input.operations - submitted_operations_);
    }
    pool_.finish();
  }

 private:
  std::vector<Device> announced_devices() {
    const DeviceChoice& choice = devices_.choice();
    progress_.without_bar([&] { tell("gpuclient", choice.reason); });
    return choice.devices;
  }

  [[nodiscard]] PoolDevices with_spare(std::vector<Device> chosen) const {
    PoolDevices pool{std::move(chosen)};
    if (std::ranges::count(parse_device_list(options_.device), "auto") > 0 &&
        std::ranges::all_of(pool.devices, &Device::is_gpu)) {
      pool.spare = choose_devices(kCpuDeviceId, options_.threads).devices.at(0);
      pool.spare->threads = std::min(pool.spare->threads, budget_.spare_threads);
    }
    return pool;
  }

  // A filterbank's budget does not depend on the devices, so it is read while they start.
  PoolOptions pool_options(bool only_filterbanks) {
    PoolOptions pool;
    if (only_filterbanks) {
      budget_ = filterbank_budget();
      pool.await_devices = [this] { return with_spare(announced_devices()); };
    } else {
      std::vector<Device> chosen = announced_devices();
      budget_ = voltage_budget(chosen);
      static_cast<PoolDevices&>(pool) = with_spare(std::move(chosen));
    }
    pool.shape = budget_.pool;
    pool.open = [this](const Device& device) { return devices_.open(device); };
    pool.on_progress = [this](double operations) { progress_.add(operations); };
    pool.warn = [this](const std::string& text) {
      progress_.without_bar([&] { tell("gpuclient", "warning: " + text); });
    };
    return pool;
  }

  void submit(const SearchInput& input, v1::Unit unit, double operations, SearchedUnit searched,
              std::optional<LocalCatalogue::Source> source) {
    searched.frame.unit = UnitId{++units_};
    submitted_operations_ += operations;
    // Each thread's heap keeps what it has freed, which adds up over many threads and units.
    if (units_ % budget_.units_between_trims == 0) return_free_memory();
    pool_.submit(
        {std::move(unit), operations,
         [this, &input, searched = std::move(searched), source](const v1::Unit& settings,
                                                                std::string records) {
           const SearchedUnit done{searched.frame, settings, std::move(records), searched.cleaning};
           catalogue_.add_unit(done, source);
           if (report_ != nullptr)
             report_->note_unit(done, source ? source->address : UnitAddress{&input});
         }});
  }

  void submit_recording(const SearchInput& input, const SearchPlan& plan) {
    const std::unique_ptr<Recording> recording = reopen_recording(input, options_.request.reading);
    require_scratch_space(scratch_folder(), plan.scratch_bytes);
    const RecordingId id = catalogue_.add_recording(input.facts, recording->description().streams);
    if (report_ != nullptr) report_->note_recording(id, input, recording->description().streams);
    const SearchId search = catalogue_.add_search(id, plan);
    UnitOrder order{plan, input.facts, {}};
    order.options.scratch_folder = scratch_folder();
    order.options.threads = options_.threads;
    order.options.memory_bytes = budget_.split_bytes;
    order.options.on_progress = [&](double) { progress_.add(0); };
    order.on_unit = [&](PlannedUnit made) {
      const UnitPlace& place = made.place;
      const UnitFrame frame{{},
                            place.start_s,
                            place.duration_s,
                            place.usable.low_hz,
                            place.usable.high_hz,
                            static_cast<double>(made.part->units)};
      submit(input, std::move(made.unit), made.cost.operations,
             {frame, {}, {}, std::move(made.cleaning)},
             LocalCatalogue::Source{id, search, {&input, made.part, made.stream, place}});
    };
    const int64_t masked_samples = make_units(*recording, order);
    catalogue_.note_wholly_read(search);
    if (masked_samples > 0) {
      progress_.without_bar(
          [&] { tell(input.facts.name, masked_samples_warning(masked_samples)); });
    }
    if (submitted_operations_ == 0) throw InputError("all its samples are masked");
  }

  const LocalSearchOptions& options_;
  DeviceStart& devices_;
  MemoryBudget budget_;
  LocalCatalogue& catalogue_;
  SearchReport* report_;  // Or null.
  int64_t units_ = 0;
  double submitted_operations_ = 0;  // Of the input that is being read.
  SharedProgress progress_;
  DevicePool pool_;  // Last, so that its threads end before the rest goes.
};

std::vector<SearchInput> plan_all_inputs(const LocalSearchOptions& options, InputWalk& walk) {
  std::vector<SearchInput> inputs;
  // These go first, so that a folder among the other paths may hold them too.
  RecordingRequest off_target = options.request;
  off_target.labels = {};
  off_target.labels.off_target = true;
  off_target.labels.cadence = options.request.labels.cadence;
  off_target.labels.observatory = options.request.labels.observatory;
  plan_inputs(walk, options.off_target_paths, off_target, inputs);
  plan_inputs(walk, options.paths, options.request, inputs);
  if (!infer_roles(inputs) && !inputs.empty() &&
      (options.events || options.event_query.min_scans)) {
    throw CLI::ValidationError(
        "events need a cadence, and these files do not plainly make one: give --cadence NAME, and "
        "--off-target-file for each off-target scan");
  }
  std::vector<RecordingFacts> recordings;
  for (const SearchInput& input : inputs) {
    if (input.plan) recordings.push_back(input.facts);
  }
  tell_of_unknown_starts(recordings);
  return inputs;
}

void check_outputs(const LocalSearchOptions& options,
                   const std::vector<std::filesystem::path>& inputs) {
  for (const std::string& file : {options.output_file, options.report_file}) {
    if (!file.empty()) check_output_file(file, inputs);
  }
}

UnitRemaker remaker_for(const LocalSearchOptions& options) {
  UnitRemaker remaker{options.request.reading, {}};
  remaker.splitting.scratch_folder = scratch_folder();
  remaker.splitting.threads = options.threads;
  remaker.splitting.memory_bytes = kRemakingBytes;
  return remaker;
}

// The signals come first, since the events take another reading of the files.
std::vector<Event> write_findings(const LocalSearchOptions& options, LocalCatalogue& catalogue,
                                  LocalScans& scans, const WorkTally& work) {
  const std::string& file = options.output_file;
  const std::string printed = options.json ? "json" : "table";
  const std::string format = file.empty() ? printed : row_format_of(file);
  const bool writes_rows = !file.empty() || !options.machine_readable;
  if (writes_rows && !options.events) write_rows(catalogue, catalogue.size(), work, format, file);
  if (!writes_rows && !options.events && options.report_file.empty()) return {};
  std::vector<Event> events = list_events(catalogue, scans, options.event_query);
  if (writes_rows && options.events) {
    write_events(events, work, format, file);
  } else if (writes_rows && !scans.recordings().empty()) {
    show_events(events, format);
  }
  return events;
}

// Says whether every file could be searched. The others have a line each on standard error.
bool search_locally(const LocalSearchOptions& options) {
  check_outputs(options, {});
  std::optional<DeviceStart> devices;
  if (!options.request.dry_run) devices.emplace(options.device, options.threads, kMostLanes);
  LocalCatalogue catalogue(scratch_folder(), options.masks);
  InputWalk walk(options.machine_readable ? "gpuclient: error" : "gpuclient",
                 options.request.reading);
  const std::vector<SearchInput> inputs = plan_all_inputs(options, walk);
  double operations = 0;
  int64_t units = 0;
  for (const SearchInput& input : inputs) {
    check_outputs(options, input.files);
    operations += input.operations;
    units += input.plan ? input.plan->units : 1;
  }
  if (inputs.empty()) return false;
  if (options.request.dry_run) {
    fmt::print("Would search {} unit{}, in {:.2g} operations.\n", units, units == 1 ? "" : "s",
               operations);
    return walk.refused() == 0;
  }

  SearchReport report;
  InputSearcher(options, *devices, std::ranges::all_of(inputs, is_filterbank), operations,
                catalogue, options.report_file.empty() && options.pictures == 0 ? nullptr : &report)
      .search(inputs, walk);
  const WorkTally work = catalogue.finish();
  // An empty list would read as "nothing was found".
  if (work.units.searched == 0) return false;
  LocalScans scans(catalogue, remaker_for(options));
  const std::vector<Event> events = write_findings(options, catalogue, scans, work);
  if (!options.report_file.empty()) {
    report.write(options.report_file, {catalogue, work, events, scans}, remaker_for(options));
  }
  if (options.machine_readable) {
    const auto draw = [&](std::span<const SignalRow> rows) {
      return report.draw(rows, catalogue, scans, remaker_for(options));
    };
    print_results_object({catalogue, work,
                          options.events ? std::optional(std::span(events)) : std::nullopt,
                          options.pictures, draw});
  }
  return walk.refused() == 0;
}

FrequencyMask parse_mask(const std::string& text) {
  const size_t colon = text.find(':');
  const double low_hz = parse_hertz(text.substr(0, colon)).value_or(NAN);
  const double high_hz = parse_hertz(text.substr(colon + 1)).value_or(NAN);
  // Without a colon, both are the whole text.
  if (!(low_hz < high_hz)) {
    throw CLI::ValidationError("--mask",
                               '"' + text + "\" is not a rising range like 1574.4M:1576.4M");
  }
  return {0, low_hz, high_hz, ""};
}

void run_search(const LocalSearchOptions& options) {
  require_ordered(options.request.selection);
  as_usage([&] { change_settings("{}", options.request.settings); });
  if (options.events && !options.output_file.empty() && row_format_of(options.output_file) == "dat")
    throw CLI::ValidationError("--events come as .csv or .json");
  if (!search_locally(options)) throw CLI::RuntimeError();
}

}  // namespace

void add_search_command(CLI::App& app) {
  const auto options = std::make_shared<LocalSearchOptions>();
  CLI::App& command =
      *app.add_subcommand("search", "Search recordings on this machine, with no server");
  add_input_flags(command, options->paths, options->request);
  CLI::Option* output = command
                            .add_option("-o,--output", options->output_file,
                                        "Write OUT.csv, OUT.json or OUT.dat instead of a table")
                            ->check(accepted_by(row_format_of))
                            ->type_name("FILE");
  command
      .add_option("--report", options->report_file,
                  "Also write one page with pictures of the recordings and their signals")
      ->check(accepted_by(pages::check_report_name))
      ->type_name("OUT.html");
  command.add_flag("--json", options->json, "Print JSON instead of a table")
      ->excludes(output)
      ->excludes("--dry-run");
  command.add_flag("--machine-readable", options->machine_readable,
                   "For programs: print progress, the rows and what was searched as JSON");
  command
      .add_option("--pictures", options->pictures,
                  "With that, the plots of so many of the first rows")
      ->needs("--machine-readable")
      ->check(CLI::Range(0, 1000))
      ->type_name("N");
  command.add_flag("--events", options->events, "Give a cadence's events in place of the signals");
  add_min_scans_option(command, options->event_query.min_scans);
  command
      .add_option("--off-target-file", options->off_target_paths,
                  "Also search this file or folder, as off-target scans; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PATH");
  command
      .add_option_function<std::vector<std::string>>(
          "--mask",
          [options](const std::vector<std::string>& ranges) {
            for (const std::string& range : ranges) options->masks.push_back(parse_mask(range));
          },
          "Flag the signals between two sky frequencies; may be repeated")
      ->allow_extra_args(false)
      ->type_name("LOW:HIGH");
  add_device_flags(command, options->device, options->threads);
  // A command takes its parent's flags, but the daemon's settings would do nothing here.
  for (CLI::Option* setting : app.get_options()) {
    if (command.get_option_no_throw(setting->get_name()) == nullptr) command.excludes(setting);
  }
  command.footer("Example: gpuclient search pass.sigmf-meta --max-drift 150 -o signals.csv");
  command.callback([options] { run_search(*options); });
}

}  // namespace chirpgrid
