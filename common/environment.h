// What the system gives a program: its cores, and where it keeps its files, by the XDG Base
// Directory Specification. Nothing is created.

#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace chirpgrid {

// ~/.local/share/chirpgrid/PROGRAM. Throws std::runtime_error for a user with no home.
std::filesystem::path default_data_dir(const std::string& program);

// ~/.config/chirpgrid/PROGRAM.toml, or nothing for a user with no home.
std::optional<std::filesystem::path> default_config_file(const std::string& program);

// ~/.cache/chirpgrid, or nothing for a user with no home.
std::optional<std::filesystem::path> default_cache_dir();

// The folder of the running program.
std::filesystem::path program_folder();

// How many threads this process can run at once, under its affinity and its cgroups' quotas.
// `root` holds proc/ and sys/.
unsigned usable_cores(const std::filesystem::path& root = "/");

}  // namespace chirpgrid
