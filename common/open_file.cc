#include "common/open_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <random>

#include <array>
#include <vector>

namespace chirpgrid {

OpenFile::OpenFile(std::filesystem::path path, int open_flags, mode_t mode)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), open_flags | O_CLOEXEC, mode)) {
  if (descriptor_.get() < 0) fail("open");
}

void OpenFile::write_at(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(::pwrite(descriptor_.get(), bytes.data(), bytes.size(), offset));
    if (written < 0) fail("write");
    bytes.remove_prefix(written);
    offset += written;
  }
}

std::string OpenFile::read_at(int64_t offset, size_t size_bytes) const {
  std::string bytes(size_bytes, '\0');
  const ssize_t count =
      TEMP_FAILURE_RETRY(::pread(descriptor_.get(), bytes.data(), size_bytes, offset));
  if (count < 0) fail("read");
  bytes.resize(count);
  return bytes;
}

bool OpenFile::read_more(std::string& content) const {
  std::array<char, 1 << 16> buffer{};
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_.get(), buffer.data(), buffer.size()));
  if (count < 0) fail("read");
  content.append(buffer.data(), count);
  return count > 0;
}

void OpenFile::sync() const {
  if (::fdatasync(descriptor_.get()) != 0) fail("sync");
}

void OpenFile::end_at(int64_t size_bytes) const {
  if (::ftruncate(descriptor_.get(), size_bytes) != 0) fail("write");
  ::sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void OpenFile::sync_all() const {
  if (::syncfs(descriptor_.get()) != 0) fail("write to");
}

void OpenFile::lock() const {
  if (TEMP_FAILURE_RETRY(::flock(descriptor_.get(), LOCK_EX)) != 0) fail("lock");
}

bool OpenFile::try_lock() const {
  if (::flock(descriptor_.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock");
  return false;
}

void OpenFile::unlock() const noexcept { ::flock(descriptor_.get(), LOCK_UN); }

void OpenFile::fail(std::string_view action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(),
                          fmt::format("cannot {} {}", action, path_.string()));
}

OpenFile open_nameless_file(const std::filesystem::path& folder) {
  const std::filesystem::path path =
      folder / (".scratch-" + std::to_string(std::random_device()()));
  OpenFile file(path, O_RDWR | O_CREAT | O_EXCL, 0600);
  std::filesystem::remove(path);
  return file;
}

void sync_folder(const std::filesystem::path& folder) {
  OpenFile(folder, O_RDONLY | O_DIRECTORY).sync();
}

void make_durable_folder(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> missing;
  for (auto path = std::filesystem::absolute(folder); !std::filesystem::exists(path);
       path = path.parent_path()) {
    missing.push_back(path);
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw std::system_error(error, "cannot make the folder " + folder.string());
  for (const std::filesystem::path& path : missing) sync_folder(path.parent_path());
}

}  // namespace chirpgrid
