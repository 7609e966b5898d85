#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Makes `destination`, which must be new or empty, a data folder that holds the state of one
// moment. The server may be running. Its database comes last, so a backup that was cut short cannot
// be taken for a whole one. One that fails is removed, and one that was killed is replaced by the
// next. Returns a line for each sample file that could not be copied.
std::vector<std::string> back_up(const DataFolder& source,
                                 const std::filesystem::path& destination);

}  // namespace chirpgrid::server::store
