#include "common/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <system_error>

#include "common/crypto.h"
#include "common/open_file.h"

namespace chirpgrid {
namespace {

constexpr size_t kTemporaryNameBytes = 8;

}  // namespace

std::string read_file(const std::filesystem::path& path, size_t max_bytes) {
  std::string content;
  try {
    const OpenFile file(path, O_RDONLY);
    while (content.size() <= max_bytes) {
      if (!file.read_more(content)) return content;
    }
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path);
  }
  throw std::system_error(std::make_error_code(std::errc::file_too_large),
                          fmt::format("{} (the limit is {} bytes)", path.string(), max_bytes));
}

void write_file_atomically(const std::filesystem::path& path, std::string_view content,
                           FileAccess access) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const std::filesystem::path temporary = folder / ("." + random_hex(kTemporaryNameBytes) + ".tmp");
  try {
    const OpenFile file(temporary, O_WRONLY | O_CREAT | O_EXCL,
                        access == FileAccess::kOwnerOnly ? 0600 : 0666);
    file.write_at(0, content);
    file.sync();
    std::filesystem::rename(temporary, path);
    sync_folder(folder);
  } catch (const std::system_error& error) {
    unlink(temporary.c_str());
    throw std::system_error(error.code(), path);  // The user does not know of the temporary file.
  }
}

bool is_unfinished_write(const std::filesystem::path& path) {
  const std::string stem = path.stem();
  return path.extension() == ".tmp" && stem.size() == 1 + 2 * kTemporaryNameBytes &&
         stem[0] == '.' && stem.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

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
