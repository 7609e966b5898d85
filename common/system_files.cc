#include "common/system_files.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace chirpgrid {

bool path_exists(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

std::string system_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  std::string text = std::move(content).str();
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder,
                                                  std::string_view name_prefix) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().string().starts_with(name_prefix)) entries.push_back(*entry);
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace chirpgrid
