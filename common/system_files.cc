#include "common/system_files.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <sstream>
#include <stdexcept>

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

std::string first_match(const std::string& text, const char* pattern) {
  regex_t expression;
  if (regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE) != 0) {
    throw std::logic_error(std::string("not a regular expression: ") + pattern);
  }
  std::array<regmatch_t, 2> groups{};
  const bool found = regexec(&expression, text.c_str(), groups.size(), groups.data(), 0) == 0;
  regfree(&expression);
  return found ? text.substr(groups[1].rm_so, groups[1].rm_eo - groups[1].rm_so) : "";
}

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace chirpgrid
