// Where a recording's bytes come from. Failures are InputError, without the file's name.

#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workunits/input_error.h"

namespace chirpgrid::recordings {

// Runs `read`, and puts `prefix` before the cause of its InputError.
auto naming_errors(const std::string& prefix, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(prefix + error.what());
  }
}

class Bytes {
 public:
  virtual ~Bytes() = default;

  [[nodiscard]] virtual int64_t size() const = 0;
  // Fills all of `into`.
  virtual void read(int64_t offset, std::span<char> into) = 0;

  // Fewer bytes if the end comes first.
  std::string read_up_to(int64_t offset, int64_t size_bytes);
};

// Neither keeps the file open, since a scan may have thousands.
std::shared_ptr<Bytes> file_bytes(const std::filesystem::path& path);
std::shared_ptr<Bytes> part_of_file(const std::filesystem::path& path, int64_t offset,
                                    int64_t size_bytes);

// It keeps the file open, and any number of threads may read at once.
std::shared_ptr<Bytes> open_file_bytes(const std::filesystem::path& path);
std::shared_ptr<Bytes> part_of(std::shared_ptr<Bytes> whole, int64_t offset, int64_t size_bytes);
// The memory must outlive it.
std::shared_ptr<Bytes> bytes_in_memory(const void* memory, size_t size_bytes);

std::string sha512_hex(Bytes& bytes);

// A little-endian field, or 0 if the bytes end before it.
template <class T>
T field_at(std::string_view bytes, size_t offset) {
  T value = 0;
  if (offset + sizeof(T) <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

struct ArchiveMember {
  std::filesystem::path path;
  std::shared_ptr<Bytes> bytes;
};

// The plain files of a tar or zip archive, in its order. Nothing is unpacked to disk. Compressed
// members are cheap to read in that order, each of them several times over.
std::vector<ArchiveMember> archive_members(const std::filesystem::path& path);

}  // namespace chirpgrid::recordings
