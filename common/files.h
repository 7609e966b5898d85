// Whole files. Failures are std::system_error, with one line that names the file and the cause.

#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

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

}  // namespace chirpgrid
