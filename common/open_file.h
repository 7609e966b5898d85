#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <sys/types.h>
#include "common/owned_descriptor.h"

namespace chirpgrid {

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

void sync_folder(const std::filesystem::path& folder);

// Makes the folder and those above it, so that they outlast a power cut.
void make_durable_folder(const std::filesystem::path& folder);

}  // namespace chirpgrid
