// The first pass over a search's files. It refuses the bad ones before any time is spent, and adds
// up the work for the progress bar. Each file is closed again, since a folder may hold thousands.

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "workunits/intake/input_walk.h"
#include "workunits/intake/search_plan.h"

namespace chirpgrid {

struct SearchInput {
  std::filesystem::path path;
  std::string fingerprint;
  double operations = 0;
  std::vector<std::filesystem::path> files{};  // All that it is read from.
  std::optional<SearchPlan> plan{};            // A unit file has none.
  RecordingFacts facts{};
  std::optional<v1::Unit> piped_unit{};  // A pipe cannot be read twice.
  std::string samples_digest{};  // Only if an earlier input has its fingerprint and other samples.
};

// Appends those under the paths, and says on standard error what will be done with each recording.
void plan_inputs(InputWalk& walk, const std::vector<std::string>& paths,
                 const RecordingRequest& request, std::vector<SearchInput>& inputs);

// These two throw InputError if the file has changed since.
std::unique_ptr<Recording> reopen_recording(const SearchInput& input, RecordingOptions options);
v1::Unit reread_unit(const SearchInput& input);

}  // namespace chirpgrid
