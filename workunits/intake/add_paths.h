// Which files `add` takes, and for what.

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

struct PassedOverFile {
  std::filesystem::path path;
  std::string reason;
};

struct FoundFiles {
  std::vector<std::filesystem::path> files;
  std::vector<PassedOverFile> others;  // One may yet turn out to be a recording's data.
  std::vector<std::string> problems;   // Such as a folder that cannot be read.
};

// The path itself, or all that is in and under a folder.
FoundFiles files_to_add_at(const std::filesystem::path& path, const RecordingOptions& options);

// SigMF metadata goes first, since it may claim any other file as its data.
void put_metadata_first(std::vector<std::filesystem::path>& files);

bool is_unit_file(const std::filesystem::path& path, const RecordingOptions& options);

// As read_unit_file, with a hint if the file could be headerless IQ.
v1::Unit read_unit_to_add(const std::filesystem::path& path);

}  // namespace chirpgrid::server
