// Whole files. Unless said otherwise, failures are std::system_error, with one line that names the
// file and the cause.

#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace chirpgrid {

// Reads a file or a pipe. One of more than max_bytes gives std::errc::file_too_large.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

enum class FileAccess { kByUmask, kOwnerOnly };

// After a crash or a power cut at any moment, the file holds all of its old content or all of the
// new. On return, the new is on the disk. Several threads or programs may write one path at once.
void write_file_atomically(const std::filesystem::path& path, std::string_view content,
                           FileAccess access = FileAccess::kByUmask);

// Says whether the name is one that a crash in write_file_atomically leaves behind.
bool is_unfinished_write(const std::filesystem::path& path);

// Reading /proc, /sys and their like, where any file may be missing or forbidden.

bool path_exists(const std::filesystem::path& path);

// Without its last newline. Empty if it cannot be read.
std::string system_file(const std::filesystem::path& path);

// In order of name. Empty if the folder cannot be read.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder,
                                                  std::string_view name_prefix = "");

}  // namespace chirpgrid
