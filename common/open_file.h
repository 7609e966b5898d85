#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace chirpgrid {

// Throws std::system_error, with `purpose` as its text, if a system call returned an error.
inline int check_call(int result, const std::string& purpose) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), purpose);
  return result;
}

// Closes a file descriptor. It may hold the -1 of a failed call.
class OwnedDescriptor {
 public:
  explicit OwnedDescriptor(int descriptor) : descriptor_(descriptor) {}
  OwnedDescriptor(OwnedDescriptor&& other) noexcept : descriptor_(other.release()) {}
  OwnedDescriptor& operator=(OwnedDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~OwnedDescriptor() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

// Owns a file descriptor. Failures are std::system_error, and name the file.
class OpenFile {
 public:
  OpenFile(std::filesystem::path path, int open_flags, mode_t mode = 0666);

  void write_at(int64_t offset, std::string_view bytes) const;
  // Fewer bytes if the file ends first.
  [[nodiscard]] std::string read_at(int64_t offset, size_t size_bytes) const;
  // Appends the next bytes of a file or a pipe, and says whether there were any.
  bool read_more(std::string& content) const;
  void sync() const;
  // Sets its size, and has the system start on writing it out, without waiting.
  void end_at(int64_t size_bytes) const;
  // Syncs every file on its file system.
  void sync_all() const;

  // An exclusive lock between programs. It ends with the program, however that ends.
  void lock() const;
  [[nodiscard]] bool try_lock() const;
  void unlock() const noexcept;

 private:
  [[noreturn]] void fail(std::string_view action) const;

  std::filesystem::path path_;
  OwnedDescriptor descriptor_;
};

// A file to read and write that goes when it is closed, however the program ends.
OpenFile open_nameless_file(const std::filesystem::path& folder);

void sync_folder(const std::filesystem::path& folder);

// Makes the folder and those above it, so that they outlast a power cut.
void make_durable_folder(const std::filesystem::path& folder);

}  // namespace chirpgrid
