#include "server/commands/add_recording.h"

#include <fmt/core.h>

#include "common/durations.h"
#include "common/text.h"
#include "server/commands/progress_line.h"
#include "server/credit/credit.h"
#include "server/recordings/correction.h"
#include "server/signals/tally.h"
#include "server/store/recordings/searches.h"
#include "workunits/input_error.h"
#include "workunits/intake/stored_json.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid::server {
namespace {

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

}  // namespace

RecordingAdder::RecordingAdder(AddDestination& destination, const RecordingRequest& request)
    : to_(destination),
      request_(request),
      settings_(change_settings(
          to_.project ? store::project_settings(to_.db(), *to_.project) : "{}", request.settings)) {
  if (!to_.reader) return;
  fleet_operations_per_s_ = store::fleet_operations_per_s(
      to_.db(), std::chrono::system_clock::now() - std::chrono::hours(1));
}

void RecordingAdder::add(Recording& recording, std::vector<AddedRecording>& summaries) {
  const std::string& name = recording.description().name;
  const SearchPlan plan = plan_search(recording.description(), settings_, request_.selection);
  for (const std::string& warning : plan.warnings) tell(name, "warning: " + warning);
  tell(name, estimate(plan));
  tell(name, depth_text(plan.coverage.depth.value()));
  // A dry run reads no samples unless there is something to compare them with.
  const RecordingIdentity identity =
      to_.writer || to_.project ? identify(recording) : RecordingIdentity{};
  const std::vector<store::RecordingRow> wrong = readings_to_correct(recording, identity, plan);
  AddedRecording& added = summaries.emplace_back(
      AddedRecording{{}, name, plan.units, plan.size_bytes, plan.operations, plan.coverage, {}});
  for (const store::RecordingRow& row : wrong) added.corrected.push_back(row.id);
  if (request_.dry_run) return tell(name, outlook_text(plan.coverage));
  {
    ProgressLine progress(printable(name));
    const SearchToQueue job{
        to_.made_project(), recording, identity,
        request_,           plan,      [&](double share) { progress.show(share); }};
    if (!wrong.empty()) correct_recording(to_.folder, *to_.writer, job, wrong);
    queue_search(to_.folder, *to_.writer, job, added);
  }
  added_recordings_.insert(added.recording);
  added.coverage = coverage_of(to_.db(), store::named_search(to_.db(), added.search));
  tell(name, outlook_text(added.coverage));
  warn_of_surprises(added);
}

// It tells the operator of them. Throws InputError where it cannot know which reading is right.
std::vector<store::RecordingRow> RecordingAdder::readings_to_correct(
    const Recording& recording, const RecordingIdentity& identity, const SearchPlan& plan) {
  if (!to_.project || request_.again) return {};
  const RecordingDescription& description = recording.description();
  std::vector<store::RecordingRow> rows =
      other_readings(to_.db(), *to_.project, description, identity);
  const auto known = store::find_recording(to_.db(), *to_.project, identity.fingerprint);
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
    for (const std::string& line : describe_correction(to_.db(), row, description, plan)) {
      tell(description.name, line);
    }
  }
  return rows;
}

std::string RecordingAdder::estimate(const SearchPlan& plan) const {
  std::string text =
      fmt::format("{} unit{}, {} of disk or up to 3 times that with interference", plan.units,
                  plan.units == 1 ? "" : "s", rough_size(static_cast<double>(plan.size_bytes)));
  if (plan.scratch_bytes > 0)
    text +=
        fmt::format(" ({} more while adding)", rough_size(static_cast<double>(plan.scratch_bytes)));
  text += fmt::format(", {:.2g} operations ({:.2f} credits)", plan.operations,
                      plan.operations / kOperationsPerCredit);
  if (fleet_operations_per_s_ > 0) {
    text += fmt::format(", about {} for the devices now at work",
                        duration_text(plan.operations / fleet_operations_per_s_));
  }
  return text;
}

}  // namespace chirpgrid::server
