#include "client/search/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "common/crypto.h"
#include "workunits/analysis.h"
#include "workunits/formats/unit_file.h"
#include "workunits/intake/request.h"
#include "workunits/signals/coverage/reports.h"

namespace chirpgrid {
namespace {

constexpr const char* kChangedMeanwhile = "it has changed since the search began";

std::string fingerprint_of_unit(v1::Unit unit) {
  unit.clear_name();
  unit.clear_imported_header();
  return sha256_hex(unit.SerializeAsString());
}

SearchInput plan_unit(const std::filesystem::path& path, v1::Unit unit) {
  const Analysis& analysis = analysis_of(unit);
  SearchInput input{path, fingerprint_of_unit(unit), analysis.cost(unit).operations, {path}};
  analysis.check_samples(unit);
  if (!std::filesystem::is_regular_file(path)) input.piped_unit = std::move(unit);
  return input;
}

void describe_plan(const std::string& name, const SearchPlan& plan, bool dry_run) {
  for (const std::string& warning : plan.warnings) tell(name, "warning: " + warning);
  tell(name,
       fmt::format("{} unit{}, {:.2g} operations, {} MiB of scratch space", plan.units,
                   plan.units == 1 ? "" : "s", plan.operations, (plan.scratch_bytes >> 20) + 1));
  if (!dry_run) return;  // The rest comes when the search has shown what interference took.
  tell(name, depth_text(plan.coverage.depth.value()));
  tell(name, outlook_text(plan.coverage));
}

}  // namespace

void plan_inputs(InputWalk& walk, const std::vector<std::string>& paths,
                 const RecordingRequest& request, std::vector<SearchInput>& inputs) {
  const std::string settings = change_settings("{}", request.settings);
  std::map<std::string, std::filesystem::path> known;
  for (const SearchInput& input : inputs)
    known.emplace(input.fingerprint + input.samples_digest, input.path);
  const auto is_new = [&](const SearchInput& input) {
    const auto [first, added] = known.emplace(input.fingerprint + input.samples_digest, input.path);
    if (!added)
      tell(input.path, "it is the same as " + first->second.string() + ", so it is searched once");
    return added;
  };
  const auto on_unit = [&](const std::filesystem::path& path, v1::Unit unit) {
    SearchInput input = plan_unit(path, std::move(unit));
    if (is_new(input)) inputs.push_back(std::move(input));
  };
  const auto on_recording = [&](const std::filesystem::path& path, Recording& recording) {
    const RecordingDescription& description = recording.description();
    SearchInput input{path,
                      {},
                      0,
                      description.files,
                      plan_search(recording, settings, request.selection),
                      facts_of(description)};
    input.fingerprint = fingerprint(recording);
    if (known.contains(input.fingerprint)) {
      const auto twin = std::ranges::find(inputs, input.fingerprint, &SearchInput::fingerprint);
      if (reopen_recording(*twin, request.reading)->samples_digest() != recording.samples_digest())
        input.samples_digest = recording.samples_digest();
    }
    if (!is_new(input)) return;
    apply_labels(request.labels, input.facts);
    input.operations = input.plan->operations;
    describe_plan(description.name, *input.plan, request.dry_run);
    inputs.push_back(std::move(input));
  };
  walk.visit(paths, on_unit, on_recording);
}

std::unique_ptr<Recording> reopen_recording(const SearchInput& input, RecordingOptions options) {
  options.verify_checksum = false;  // The first pass has compared it.
  for (auto& recording : open_recordings(input.path, options)) {
    if (facts_of(recording->description()).name == input.facts.name &&
        fingerprint(*recording) == input.fingerprint) {
      return std::move(recording);
    }
  }
  throw InputError(kChangedMeanwhile);
}

v1::Unit reread_unit(const SearchInput& input) {
  v1::Unit unit = input.piped_unit ? *input.piped_unit : read_unit_file(input.path);
  if (fingerprint_of_unit(unit) != input.fingerprint) throw InputError(kChangedMeanwhile);
  return unit;
}

}  // namespace chirpgrid
