// Which files `add` takes, and for what.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

struct FoundFiles {
  std::vector<std::filesystem::path> files;
  std::vector<std::string> problems;  // Such as a folder that cannot be read.
};

// The path itself, or the units and recordings in and under a folder.
FoundFiles files_to_add_at(const std::filesystem::path& path, const RecordingOptions& options);

// SigMF metadata goes first, since it may claim any other file as its data.
void put_metadata_first(std::vector<std::filesystem::path>& files);

bool is_unit_file(const std::filesystem::path& path, const RecordingOptions& options);

// As read_unit_file, with a hint if the file could be headerless IQ.
v1::Unit read_unit_to_add(const std::filesystem::path& path);

}  // namespace chirpgrid::server
