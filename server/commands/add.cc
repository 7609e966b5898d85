#include "server/commands/add.h"

#include <algorithm>
#include <memory>

#include "server/commands/add_recording.h"
#include "workunits/analysis.h"
#include "workunits/intake/stored_json.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kUnitsPerCommit = 32;

class Adder {
 public:
  Adder(const store::DataFolder& folder, const std::string& project,
        const RecordingRequest& request)
      : to_(folder, project), recordings_(to_, request), walk_("gpuserver", request.reading) {
    summary_.project = project;
    summary_.dry_run = request.dry_run;
    if (!request.dry_run) to_.writer = std::make_unique<store::Writer>(folder);
  }

  void add_all_at(const std::vector<std::string>& paths) {
    walk_.visit(
        paths, [&](const std::filesystem::path&, v1::Unit unit) { add_unit(std::move(unit)); },
        [&](const std::filesystem::path&, Recording& recording) {
          commit_units();
          recordings_.add(recording, summary_.recordings);
        });
  }

  void add_recording(Recording& recording) {
    walk_.visit(recording, [&] { recordings_.add(recording, summary_.recordings); });
  }

  AddSummary finish() {
    commit_units();
    for (const AddedRecording& recording : summary_.recordings) {
      summary_.added += summary_.dry_run ? recording.units : recording.added;
      summary_.duplicates += recording.duplicates;
    }
    summary_.failed = walk_.refused();
    summary_.passed_over = walk_.passed_over();
    return summary_;
  }

 private:
  void add_unit(v1::Unit unit) {
    // This refuses a unit that cannot be served before a project is made for it.
    if (!to_.project || summary_.dry_run) {
      v1::Unit settings = unit;
      settings.mutable_samples()->clear_data();
      unit_row(ProjectId{}, settings, {}, analysis_of(settings).cost(settings));
    }
    if (summary_.dry_run) {
      ++summary_.added;
      return;
    }
    try {
      waiting_.push_back(take_in_unit(to_.folder, to_.made_project(), std::move(unit)));
    } catch (const std::exception&) {
      commit_units();  // After a full disk, the samples that are saved should not be there in vain.
      throw;
    }
    if (waiting_.size() == kUnitsPerCommit) commit_units();
  }

  void commit_units() {
    if (waiting_.empty()) return;
    to_.writer->transact([&] {
      for (const store::NewUnit& unit : waiting_) {
        const bool is_new = store::insert_unit(to_.db(), unit, std::chrono::system_clock::now());
        ++(is_new ? summary_.added : summary_.duplicates);
      }
    });
    waiting_.clear();
  }

  AddDestination to_;
  RecordingAdder recordings_;
  InputWalk walk_;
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
