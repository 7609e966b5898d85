#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace chirpgrid {

// A setting as it would be written after its flag.
struct SettingText {
  std::vector<std::string> values;  // More than one for an array.
  std::string origin;               // For errors, as "gpuclient.toml, line 3: threads".
};

// The keys of a TOML file. Throws std::runtime_error, with the file and the line.
std::map<std::string, SettingText> read_settings_file(const std::filesystem::path& path);

}  // namespace chirpgrid
