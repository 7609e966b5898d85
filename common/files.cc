#include "common/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "common/crypto.h"
#include "common/owned_descriptor.h"

namespace chirpgrid {
namespace {

constexpr size_t kTemporaryNameBytes = 8;

// Errors name `shown`: the file that the user knows of, rather than a temporary one.
class OpenFile {
 public:
  OpenFile(const std::filesystem::path& path, int flags, mode_t mode, std::string shown)
      : shown_(std::move(shown)), descriptor_(open(path.c_str(), flags | O_CLOEXEC, mode)) {
    if (descriptor_.get() < 0) fail();
  }

  // 0 for a pipe.
  [[nodiscard]] size_t size_bytes() const {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) != 0) fail();
    return S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  // Returns false at the end of the file.
  bool read_more(std::string& content) const {
    std::array<char, 1 << 16> buffer{};
    const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_.get(), buffer.data(), buffer.size()));
    if (count < 0) fail();
    content.append(buffer.data(), count);
    return count > 0;
  }

  void write_all(std::string_view content) const {
    while (!content.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(write(descriptor_.get(), content.data(), content.size()));
      if (count < 0) fail();
      content.remove_prefix(count);
    }
  }

  void sync() const {
    if (fsync(descriptor_.get()) != 0) fail();
  }

  [[noreturn]] void fail() const {
    throw std::system_error(errno, std::generic_category(), shown_);
  }

 private:
  std::string shown_;
  OwnedDescriptor descriptor_;
};

}  // namespace

std::string read_file(const std::filesystem::path& path, size_t max_bytes) {
  const OpenFile file(path, O_RDONLY, 0, path);
  const auto check_size = [&](size_t size_bytes) {
    if (size_bytes <= max_bytes) return;
    throw std::system_error(std::make_error_code(std::errc::file_too_large),
                            fmt::format("{} (the limit is {} bytes)", path.string(), max_bytes));
  };
  check_size(file.size_bytes());
  std::string content;
  while (file.read_more(content)) check_size(content.size());
  return content;
}

void write_file_atomically(const std::filesystem::path& path, std::string_view content,
                           FileAccess access) {
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  const std::filesystem::path temporary = folder / ("." + random_hex(kTemporaryNameBytes) + ".tmp");
  const OpenFile file(temporary, O_WRONLY | O_CREAT | O_EXCL,
                      access == FileAccess::kOwnerOnly ? 0600 : 0666, path);
  try {
    file.write_all(content);
    file.sync();
    if (rename(temporary.c_str(), path.c_str()) != 0) file.fail();
  } catch (...) {
    unlink(temporary.c_str());
    throw;
  }
  OpenFile(folder, O_RDONLY | O_DIRECTORY, 0, path).sync();  // The new name is in the folder.
}

bool is_unfinished_write(const std::filesystem::path& path) {
  const std::string stem = path.stem();
  return path.extension() == ".tmp" && stem.size() == 1 + 2 * kTemporaryNameBytes &&
         stem[0] == '.' && stem.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

}  // namespace chirpgrid
