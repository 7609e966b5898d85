#pragma once

#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"
#include "server/store/recordings/recordings.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {

// Adds unit files and recordings, and those in and under folders, to a project, which is made with
// the first good file if it is new. A bad file gets a line on standard error, and the rest go in.
// A folder's other files are listed there at the end. Throws InputError for bad settings. It prints
// what it added, and says whether every file went in.
bool add_files(const store::DataFolder& folder, const std::string& project,
               const std::vector<std::string>& paths, const RecordingRequest& request, bool json);

// Reads the recording's path again. Without a selection, the request gets the last one.
bool search_again(const store::DataFolder& folder, const store::RecordingRow& recording,
                  RecordingRequest request, bool json);

}  // namespace chirpgrid::server
