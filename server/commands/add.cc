#include "server/commands/add.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "common/durations.h"
#include "common/text.h"
#include "server/commands/progress_line.h"
#include "server/credit/credit_rules.h"
#include "server/recordings/correction.h"
#include "server/scheduler/intake.h"
#include "server/store/work/projects.h"
#include "workunits/input_error.h"
#include "workunits/intake/add_paths.h"
#include "workunits/intake/stored_json.h"
#include "workunits/seti/split/noise_model.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kUnitsPerCommit = 32;

std::optional<ProjectId> find_project(sqlite::Database& db, const std::string& name) {
  const std::vector<Project> projects = store::all_projects(db);
  const auto project = std::ranges::find(projects, name, &Project::name);
  return project == projects.end() ? std::nullopt : std::optional(project->id);
}

std::filesystem::path identity_of(const std::filesystem::path& file) {
  std::error_code unreadable;
  const std::filesystem::path canonical = std::filesystem::canonical(file, unreadable);
  return unreadable ? file : canonical;
}

void tell(const std::string& name, const std::string& news) {
  fmt::print(stderr, "{}: {}\n", printable(name), printable(news));
}

// A Gaussian needs a beam that fits well within a unit.
void check_beam_fits(const std::string& name, const SearchPlan& plan) {
  const SearchSettings& settings = plan.settings;
  if (!settings.gaussians || !settings.beam_crossing_s) return;
  const StreamLayout& longest =
      *std::ranges::max_element(plan.layout.streams, {}, &StreamLayout::unit_samples);
  if (expected_false_alarms(make_plan(longest.blank_unit(0)), v1::Detection::GAUSSIAN) > 0) return;
  const std::string problem = fmt::format(
      "Gaussians cannot be sought: a beam crossing of {:g} s does not fit its units of {:.3g} s",
      *settings.beam_crossing_s, longest.unit_samples / longest.band_rate_hz());
  if (!settings.spikes && !settings.pulses && !settings.triplets && !settings.autocorrelations)
    throw InputError(problem);
  tell(name, "warning: " + problem);
}

// Throws InputError.
void check_servable(v1::Unit unit) {
  unit.mutable_samples()->clear_data();
  unit_row(ProjectId{}, unit, {}, analysis_of(unit).cost(unit));
}

class Adder {
 public:
  Adder(const store::DataFolder& folder, const std::string& project,
        const RecordingRequest& request)
      : folder_(folder), request_(request) {
    summary_.project = project;
    summary_.dry_run = request.dry_run;
    std::string stored = "{}";
    if (std::filesystem::exists(folder.database())) {
      sqlite::Database& db = reader_.emplace(folder.open());
      project_ = find_project(db, project);
      if (project_) stored = store::project_settings(db, *project_);
      fleet_operations_per_s_ = store::fleet_operations_per_s(
          db, std::chrono::system_clock::now() - std::chrono::hours(1));
    }
    settings_ = parse_settings(change_settings(stored, request.settings));
    if (!request.dry_run) writer_ = std::make_unique<store::Writer>(folder);
  }

  void add_all_at(const std::vector<std::string>& paths) {
    std::vector<std::filesystem::path> files;
    std::vector<PassedOverFile> others;
    for (const std::string& path : paths) {
      const FoundFiles found = files_to_add_at(path, request_.reading);
      std::ranges::copy(found.files, std::back_inserter(files));
      std::ranges::copy(found.others, std::back_inserter(others));
      for (const std::string& problem : found.problems) refuse(problem);
    }
    put_metadata_first(files);
    for (const std::filesystem::path& file : files) {
      if (recording_files_.contains(identity_of(file))) continue;
      reporting_bad_input(
          [&] { is_unit_file(file, request_.reading) ? add_unit(file) : add_recordings(file); });
    }
    list_passed_over(others, files);
  }

  void add_recording(Recording& recording) {
    const RecordingDescription& description = recording.description();
    for (const std::filesystem::path& file : description.files)
      recording_files_.insert(identity_of(file));
    for (const std::string& note : description.inferred) tell(description.name, note);
    for (const std::string& warning : description.warnings)
      tell(description.name, "warning: " + warning);
    reporting_bad_input([&] {
      try {
        estimate_and_queue(recording);
      } catch (const InputError& error) {
        throw InputError(description.files.front().string() + ": " + error.what());
      }
    });
  }

  AddSummary finish() {
    commit_units();
    for (const AddedRecording& recording : summary_.recordings) {
      summary_.added += request_.dry_run ? recording.units : recording.added;
      summary_.duplicates += recording.duplicates;
    }
    return summary_;
  }

 private:
  // A new one is made only now, so that a command whose files are all refused leaves none behind.
  ProjectId project_id() {
    if (!project_) {
      writer_->transact([&] { project_ = project_to_add_to(writer_->db(), summary_.project); });
    }
    return *project_;
  }

  sqlite::Database& db() { return writer_ ? writer_->db() : reader_.value(); }

  void refuse(const std::string& cause) {
    fmt::print(stderr, "gpuserver: {}\n", printable(cause));
    ++summary_.failed;
  }

  void list_passed_over(const std::vector<PassedOverFile>& others,
                        const std::vector<std::filesystem::path>& tried) {
    std::set<std::filesystem::path> accounted_for = recording_files_;
    for (const std::filesystem::path& file : tried) accounted_for.insert(identity_of(file));
    for (const PassedOverFile& file : others) {
      if (!accounted_for.contains(identity_of(file.path))) summary_.passed_over.push_back(file);
    }
    const size_t count = summary_.passed_over.size();
    if (count > 0) fmt::print(stderr, "Passed over {} file{}:\n", count, count == 1 ? "" : "s");
    for (const PassedOverFile& file : summary_.passed_over)
      tell("  " + file.path.string(), file.reason);
  }

  void reporting_bad_input(const std::function<void()>& action) {
    try {
      action();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

  void add_recordings(const std::filesystem::path& file) {
    commit_units();
    for (const auto& recording : open_recordings(file, request_.reading)) add_recording(*recording);
  }

  void estimate_and_queue(Recording& recording) {
    const std::string& name = recording.description().name;
    const SearchPlan plan = plan_search(recording.description(), settings_, request_.selection);
    check_beam_fits(name, plan);
    tell(name, estimate(plan.layout));
    const Coverage planned = planned_coverage(plan);
    tell(name, depth_text(planned.depth.value()));
    // A dry run reads no samples unless there is something to compare them with.
    const RecordingIdentity identity =
        writer_ || project_ ? identify(recording) : RecordingIdentity{};
    const std::vector<store::RecordingRow> wrong = readings_to_correct(recording, identity, plan);
    AddedRecording& added = summary_.recordings.emplace_back(AddedRecording{
        {}, name, plan.layout.units, plan.layout.size_bytes, plan.layout.operations, planned, {}});
    for (const store::RecordingRow& row : wrong) added.corrected.push_back(row.id);
    if (request_.dry_run) return tell(name, outlook_text(planned));
    {
      ProgressLine progress(printable(name));
      const SearchToQueue job{project_id(), recording, identity,
                              request_,     plan,      [&](double share) { progress.show(share); }};
      if (!wrong.empty()) correct_recording(folder_, *writer_, job, wrong);
      queue_search(folder_, *writer_, job, added);
    }
    added_recordings_.insert(added.recording);
    added.coverage = coverage_of(db(), store::named_search(db(), added.search));
    tell(name, outlook_text(added.coverage));
    warn_of_surprises(added);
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

  static void warn_of_surprises(const AddedRecording& added) {
    const std::string& name = added.name;
    if (added.masked_samples > 0) {
      tell(name, fmt::format("warning: {} samples are masked: NaN, all zero or lost",
                             added.masked_samples));
    }
    if (added.was_wholly_added && added.first_seen > 0) {
      tell(name,
           fmt::format("warning: {} units came out differently this time, so they are new work and "
                       "restore nothing: the version, the processor or the file has changed",
                       added.first_seen));
    }
    if (added.added + added.duplicates == 0) throw InputError("all its samples are masked");
  }

  [[nodiscard]] std::string estimate(const RecordingLayout& layout) const {
    std::string text = fmt::format("{} unit{}, {} of disk or up to 3 times that with interference",
                                   layout.units, layout.units == 1 ? "" : "s",
                                   rough_size(static_cast<double>(layout.size_bytes)));
    if (layout.scratch_bytes > 0)
      text += fmt::format(" ({} more while adding)",
                          rough_size(static_cast<double>(layout.scratch_bytes)));
    text += fmt::format(", {:.2g} operations ({:.2f} credits)", layout.operations,
                        layout.operations / kOperationsPerCredit);
    if (fleet_operations_per_s_ > 0) {
      text += fmt::format(", about {} for the devices now at work",
                          duration_text(layout.operations / fleet_operations_per_s_));
    }
    return text;
  }

  void add_unit(const std::filesystem::path& file) {
    v1::Unit unit = read_unit_to_add(file);
    try {
      // Once there is a project, take_in_unit will do.
      if (!project_ || request_.dry_run) check_servable(unit);
      if (request_.dry_run) {
        ++summary_.added;
        return;
      }
      waiting_.push_back(take_in_unit(folder_, project_id(), std::move(unit)));
    } catch (const InputError& error) {
      throw InputError(file.string() + ": " + error.what());
    } catch (const std::exception&) {
      commit_units();  // Such as a full disk. The samples that are saved should not be there in
                       // vain.
      throw;
    }
    if (waiting_.size() == kUnitsPerCommit) commit_units();
  }

  void commit_units() {
    if (waiting_.empty()) return;
    writer_->transact([&] {
      for (const store::NewUnit& unit : waiting_) {
        const bool is_new =
            store::insert_unit(writer_->db(), unit, std::chrono::system_clock::now());
        ++(is_new ? summary_.added : summary_.duplicates);
      }
    });
    waiting_.clear();
  }

  const store::DataFolder& folder_;
  const RecordingRequest& request_;
  std::unique_ptr<store::Writer> writer_;   // Null in a dry run.
  std::optional<sqlite::Database> reader_;  // Absent if there was no database.
  std::optional<ProjectId> project_;
  SearchSettings settings_;
  double fleet_operations_per_s_ = 0;
  std::set<std::filesystem::path> recording_files_;
  std::set<RecordingId> added_recordings_;
  std::vector<store::NewUnit> waiting_;
  AddSummary summary_;
};

std::unique_ptr<Recording> find_again(const store::RecordingRow& stored,
                                      const RecordingOptions& options) {
  std::string problem = stored.path +
                        " holds other samples, or is now read with another centre, start or rate, "
                        "which add would correct";
  try {
    for (auto& recording : open_recordings(stored.path, options)) {
      if (fingerprint(*recording) == stored.fingerprint) return std::move(recording);
    }
  } catch (const InputError& error) {
    problem = error.what();
  }
  throw std::runtime_error(problem + ". If the recording has moved, give --file");
}

}  // namespace

AddSummary add_files(const store::DataFolder& folder, const std::string& project,
                     const std::vector<std::string>& paths, const RecordingRequest& request) {
  Adder adder(folder, project, request);
  adder.add_all_at(paths);
  return adder.finish();
}

AddSummary search_again(const store::DataFolder& folder, const store::RecordingRow& recording,
                        RecordingRequest request) {
  sqlite::Database db = folder.open();
  request.again = true;
  request.reading = parse_reading_options(recording.read_options);
  if (request.selection == Selection{})
    request.selection = parse_selection(store::latest_ranges(db, recording.id));
  const std::vector<Project> projects = store::all_projects(db);
  Adder adder(folder, std::ranges::find(projects, recording.project, &Project::id)->name, request);
  adder.add_recording(*find_again(recording, request.reading));
  return adder.finish();
}

}  // namespace chirpgrid::server
