#include "server/commands/add.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "common/cli/progress_bar.h"
#include "common/durations.h"
#include "common/json.h"
#include "common/text.h"
#include "server/credit/credit.h"
#include "server/recordings/correction.h"
#include "server/recordings/keep_overview.h"
#include "server/scheduler/intake.h"
#include "server/signals/events.h"
#include "server/signals/tally.h"
#include "server/store/recordings/searches.h"
#include "server/store/work/projects.h"
#include "workunits/analysis.h"
#include "workunits/input_error.h"
#include "workunits/intake/input_walk.h"
#include "workunits/intake/unit_making.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kUnitsPerCommit = 32;

struct AddedRecording : QueuedSearch {
  std::string name;
  int64_t units = 0;  // This and the next two are the estimate.
  int64_t size_bytes = 0;
  double operations = 0;
  Coverage coverage;                   // Of its search; in a dry run, of the layout.
  std::vector<RecordingId> corrected;  // The recordings that had its samples and another tuning.
};

Json added_recording_json(const AddedRecording& recording) {
  const auto id = [](int64_t value) { return value != 0 ? Json(value) : Json(); };
  Json fields{{"id", id(number(recording.recording))},
              {"search", id(number(recording.search))},
              {"name", printable(recording.name)},
              {"units", recording.units},
              {"size_bytes", recording.size_bytes},
              {"operations", recording.operations},
              {"added", recording.added},
              {"duplicates", recording.duplicates},
              {"masked_samples", recording.masked_samples},
              {"corrected", recording.corrected}};
  fields.update(coverage_json(recording.coverage, recording.coverage.final_share));
  return fields;
}

void warn_of_surprises(const AddedRecording& added) {
  const std::string& name = added.name;
  if (added.masked_samples > 0) tell(name, masked_samples_warning(added.masked_samples));
  if (added.was_wholly_added && added.first_seen > 0) {
    tell(name,
         fmt::format("warning: {} units came out differently this time, so they are new work and "
                     "restore nothing: the version, the processor or the file has changed",
                     added.first_seen));
  }
  if (added.added + added.duplicates == 0) throw InputError("all its samples are masked");
}

std::string estimate_text(const SearchPlan& plan, double fleet_operations_per_s) {
  std::string text =
      fmt::format("{} unit{}, {} of disk or up to 6 times that with interference", plan.units,
                  plan.units == 1 ? "" : "s", bytes_text(static_cast<double>(plan.size_bytes)));
  if (plan.scratch_bytes > 0)
    text +=
        fmt::format(" ({} more while adding)", bytes_text(static_cast<double>(plan.scratch_bytes)));
  text += fmt::format(", {:.2g} operations ({:.2f} credits)", plan.operations,
                      plan.operations / kOperationsPerCredit);
  if (fleet_operations_per_s > 0) {
    text += fmt::format(", about {} for the devices now at work",
                        duration_text(plan.operations / fleet_operations_per_s));
  }
  return text;
}

class Adder {
 public:
  // A dry run writes nothing, and makes no data folder.
  Adder(const store::DataFolder& folder, const std::string& project,
        const RecordingRequest& request)
      : folder_(folder),
        project_name_(project),
        request_(request),
        walk_("gpuserver", request.reading) {
    if (std::filesystem::exists(folder.database())) {
      for (const Project& one : store::all_projects(reader_.emplace(folder.open()))) {
        if (one.name == project) project_ = one.id;
      }
      fleet_operations_per_s_ = store::fleet_operations_per_s(
          db(), std::chrono::system_clock::now() - std::chrono::hours(1));
    }
    settings_ = change_settings(project_ ? store::project_settings(db(), *project_) : "{}",
                                request.settings);
    if (!request.dry_run) writer_.emplace(folder);
  }

  void add_all_at(const std::vector<std::string>& paths) {
    walk_.visit(
        paths, [&](const std::filesystem::path&, v1::Unit unit) { add_unit(std::move(unit)); },
        [&](const std::filesystem::path&, Recording& recording) { add_search_of(recording); });
  }

  void add_recording(Recording& recording) {
    walk_.visit(recording, [&] { add_search_of(recording); });
  }

  bool finish(bool json) {
    commit_units();
    if (!added_recordings_.empty()) {
      std::vector<std::string> notes;
      if (writer_) writer_->transact([&] { notes = infer_roles(writer_->db(), *project_); });
      for (const std::string& note : notes) tell("gpuserver", note);
      tell_of_unknown_starts(store::recordings_of(db(), *project_));
    }
    Json recordings = Json::array();
    for (const AddedRecording& search : searches_) {
      added_ += request_.dry_run ? search.units : search.added;
      duplicates_ += search.duplicates;
      recordings.push_back(added_recording_json(search));
    }
    Json passed_over = Json::array();
    for (const PassedOverFile& file : walk_.passed_over()) {
      passed_over.push_back({{"path", printable(file.path.string())}, {"reason", file.reason}});
    }
    if (json) {
      print_json({{"project", project_name_},
                  {"added", added_},
                  {"duplicates", duplicates_},
                  {"failed", walk_.refused()},
                  {"passed_over", passed_over},
                  {"dry_run", request_.dry_run},
                  {"recordings", recordings}});
    } else {
      fmt::print("{} {} unit{} to {}", request_.dry_run ? "Would add" : "Added", added_,
                 added_ == 1 ? "" : "s", printable(project_name_));
      if (duplicates_ > 0) fmt::print("; {} there already", duplicates_);
      if (walk_.refused() > 0) fmt::print("; {} refused", walk_.refused());
      if (!passed_over.empty()) fmt::print("; {} passed over", passed_over.size());
      fmt::print(".\n");
    }
    return walk_.refused() == 0;
  }

 private:
  sqlite::Database& db() { return writer_ ? writer_->db() : reader_.value(); }

  // A new one is made only now, so that a command whose files are all refused leaves none behind.
  ProjectId made_project() {
    if (!project_) writer_->transact([&] { project_ = project_to_add_to(db(), project_name_); });
    return *project_;
  }

  void add_unit(v1::Unit unit) {
    // This refuses a unit that cannot be served before a project is made for it.
    if (!project_ || request_.dry_run) {
      v1::Unit settings = unit;
      settings.mutable_samples()->clear_data();
      unit_row(ProjectId{}, settings, {}, analysis_of(settings).cost(settings));
    }
    if (request_.dry_run) {
      ++added_;
      return;
    }
    try {
      waiting_.push_back(take_in_unit(folder_, made_project(), std::move(unit)));
    } catch (const std::exception&) {
      commit_units();  // After a full disk, the samples that are saved should not be there in vain.
      throw;
    }
    if (waiting_.size() == kUnitsPerCommit) commit_units();
  }

  void commit_units() {
    if (waiting_.empty()) return;
    writer_->transact([&] {
      for (const store::NewUnit& unit : waiting_) {
        ++(store::insert_unit(db(), unit, std::chrono::system_clock::now()) ? added_ : duplicates_);
      }
    });
    waiting_.clear();
  }

  // If it throws, the summary still counts the units that went in.
  void add_search_of(Recording& recording) {
    commit_units();
    const std::string& name = recording.description().name;
    const SearchPlan plan = plan_search(recording, settings_, request_.selection);
    for (const std::string& warning : plan.warnings) tell(name, "warning: " + warning);
    tell(name, estimate_text(plan, fleet_operations_per_s_));
    tell(name, depth_text(plan.coverage.depth.value()));
    // A dry run reads no samples unless there is something to compare them with.
    const RecordingIdentity identity =
        writer_ || project_ ? identify(db(), project_.value_or(ProjectId{}), recording)
                            : RecordingIdentity{};
    const std::vector<store::RecordingRow> wrong = readings_to_correct(recording, identity, plan);
    AddedRecording& added = searches_.emplace_back(
        AddedRecording{{}, name, plan.units, plan.size_bytes, plan.operations, plan.coverage, {}});
    for (const store::RecordingRow& row : wrong) added.corrected.push_back(row.id);
    if (writer_) {
      ProgressBar progress(printable(name));
      const SearchToQueue job{made_project(), recording, identity, request_,
                              [&](double share) { progress.show(share); }};
      if (!wrong.empty()) correct_recording(folder_, *writer_, job, plan, wrong);
      queue_search(folder_, *writer_, job, plan, added);
      keep_overview(*writer_, added.recording, recording, plan.selection);
      added_recordings_.insert(added.recording);
      added.coverage = coverage_of(db(), store::named_search(db(), added.search));
    }
    tell(name, outlook_text(added.coverage));
    if (writer_) warn_of_surprises(added);
  }

  // It tells the operator of them. Throws InputError where it cannot know which reading is right.
  std::vector<store::RecordingRow> readings_to_correct(const Recording& recording,
                                                       const RecordingIdentity& identity,
                                                       const SearchPlan& plan) {
    if (!project_ || request_.again) return {};
    const RecordingDescription& description = recording.description();
    std::vector<store::RecordingRow> rows = other_readings(db(), *project_, description, identity);
    const auto known = store::find_recording(db(), *project_, identity.fingerprint);
    if (known) added_recordings_.insert(known->id);
    // Neither repeating an add nor naming two readings at once says which is wrong.
    std::erase_if(rows, [&](const store::RecordingRow& row) {
      if (!known && !added_recordings_.contains(row.id)) return false;
      tell(description.name, "warning: " + describe_other_reading(row, description));
      return true;
    });
    for (const store::RecordingRow& row : rows) {
      require_a_correction(row, description, request_.reading);
    }
    for (const store::RecordingRow& row : rows) {
      for (const std::string& line : describe_correction(db(), row, description, plan)) {
        tell(description.name, line);
      }
    }
    return rows;
  }

  const store::DataFolder& folder_;
  std::string project_name_;
  const RecordingRequest& request_;
  InputWalk walk_;
  std::optional<ProjectId> project_;
  std::optional<sqlite::Database> reader_;  // Absent if there was no database.
  std::optional<store::Writer> writer_;     // Absent in a dry run.
  std::string settings_;
  double fleet_operations_per_s_ = 0;
  std::vector<store::NewUnit> waiting_;
  std::vector<AddedRecording> searches_;
  std::set<RecordingId> added_recordings_;
  int64_t added_ = 0;  // In a dry run, the units that would be made.
  int64_t duplicates_ = 0;
};

std::unique_ptr<Recording> find_again(sqlite::Database& db, const store::RecordingRow& stored,
                                      const RecordingOptions& options) {
  std::string problem = stored.path +
                        " holds other samples, or is now read with another centre, start or rate, "
                        "which add would correct";
  try {
    for (auto& recording : open_recordings(stored.path, options)) {
      if (identify(db, stored.project, *recording).fingerprint == stored.fingerprint)
        return std::move(recording);
    }
  } catch (const InputError& error) {
    problem = error.what();
  }
  throw std::runtime_error(problem + ". If the recording has moved, give --file");
}

}  // namespace

bool add_files(const store::DataFolder& folder, const std::string& project,
               const std::vector<std::string>& paths, const RecordingRequest& request, bool json) {
  Adder adder(folder, project, request);
  adder.add_all_at(paths);
  return adder.finish(json);
}

bool search_again(const store::DataFolder& folder, const store::RecordingRow& recording,
                  RecordingRequest request, bool json) {
  sqlite::Database db = folder.open();
  request.again = true;
  request.reading = parse_reading_options(recording.read_options);
  if (request.selection == Selection{})
    request.selection = parse_selection(store::latest_ranges(db, recording.id));
  const std::vector<Project> projects = store::all_projects(db);
  Adder adder(folder, std::ranges::find(projects, recording.project, &Project::id)->name, request);
  adder.add_recording(*find_again(db, recording, request.reading));
  return adder.finish(json);
}

}  // namespace chirpgrid::server
