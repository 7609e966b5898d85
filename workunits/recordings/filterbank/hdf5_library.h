// libhdf5, made safe for threads and silent. Its failures become InputError.

#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <utility>

namespace chirpgrid::recordings {

// Every call of the library needs it, since not all builds have a lock of their own. A thread may
// take it twice.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_hdf5();

[[noreturn]] void throw_hdf5_error();

template <class Result>
Result hdf5_checked(Result result) {
  if (result < 0) throw_hdf5_error();
  return result;
}

// Owns what a call returned, and throws if that failed.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(hdf5_checked(id)) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  ~Hdf5Id();

  [[nodiscard]] hid_t get() const { return id_; }

 private:
  hid_t id_;
};

// For reading, with the bitshuffle filter.
Hdf5Id open_hdf5(const std::filesystem::path& path);

struct ChunkPlace {
  int64_t offset = 0;
  int64_t size_bytes = 0;
  uint32_t skipped_filters = 0;  // A bit for each.
};

// Of the chunk that starts at `corner`, in a file from open_hdf5. Nothing if it was never written,
// or the index is damaged.
std::optional<ChunkPlace> find_chunk(hid_t dataset, const hsize_t* corner);

}  // namespace chirpgrid::recordings
