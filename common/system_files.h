// Reading /proc, /sys and their like, where any file may be missing or forbidden.

#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid {

bool path_exists(const std::filesystem::path& path);

// Without its last newline. Empty if it cannot be read.
std::string system_file(const std::filesystem::path& path);

// In order of name. Empty if the folder cannot be read.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder,
                                                  std::string_view name_prefix = "");

}  // namespace chirpgrid
