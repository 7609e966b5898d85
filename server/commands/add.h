#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/recordings/queue_search.h"
#include "server/store/folder/data_folder.h"
#include "workunits/intake/input_walk.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid::server {

struct AddedRecording : QueuedSearch {
  std::string name;
  int64_t units = 0;  // This and the next two are the estimate.
  int64_t size_bytes = 0;
  double operations = 0;
  Coverage coverage;                   // Of its search; in a dry run, of the layout.
  std::vector<RecordingId> corrected;  // The recordings that had its samples and another tuning.
};

struct AddSummary {
  std::string project;
  bool dry_run = false;
  int64_t added = 0;  // Units; in a dry run, those that would be made.
  int64_t duplicates = 0;
  int64_t failed = 0;  // Files.
  std::vector<AddedRecording> recordings;
  std::vector<PassedOverFile> passed_over;  // In its folders, and neither taken nor refused.
};

// Adds unit files and recordings, and those in and under folders, to a project, which is made with
// the first good file if it is new. A bad file gets a line on standard error, and the rest go in.
// A folder's other files are listed there at the end. Throws InputError for bad settings.
AddSummary add_files(const store::DataFolder& folder, const std::string& project,
                     const std::vector<std::string>& paths, const RecordingRequest& request);

// Reads the recording's path again. Without a selection, the request gets the last one.
AddSummary search_again(const store::DataFolder& folder, const store::RecordingRow& recording,
                        RecordingRequest request);

}  // namespace chirpgrid::server
