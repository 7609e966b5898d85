// What the commands about recordings print. An empty project name stands for all.

#pragma once

#include <string>

#include "common/json.h"
#include "server/recordings/retire.h"
#include "server/store/recordings/recordings.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

// By its id, or else its name. With no text, the only one that there is.
store::RecordingRow chosen_recording(sqlite::Database& db, const std::optional<std::string>& text,
                                     const std::string& project = "");

// With `verify_checksum` it also reads every sample, and counts the masked ones.
void print_recording_info(const std::filesystem::path& path, const RecordingOptions& options,
                          bool json);

void print_search_settings(const std::string& stored_json, bool json);
void print_recordings(sqlite::Database& db, const std::string& project, bool json);
void print_recording_units(sqlite::Database& db, RecordingId recording, bool json);
// The fields with which `info` and `recording list` say where a recording was made.
Json frame_json(const std::optional<Observatory>& observatory, bool is_barycentric);

void print_removed(const Removed& removed, bool json);
void print_masks(sqlite::Database& db, const std::string& project, bool json);

}  // namespace chirpgrid::server
