#include "server/store/folder/data_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "common/crypto.h"
#include "common/files.h"
#include "server/base/refusal.h"
#include "server/store/folder/database_file.h"
#include "server/store/folder/disk.h"

namespace chirpgrid::server::store {
namespace {

// The largest is a unit before cleaning: 2^20 samples of four bytes, and a header.
constexpr size_t kMaxSampleFileBytes = size_t{5} << 20;
constexpr int64_t kSpareDiskBytes = 256 << 20;
constexpr int64_t kBytesToRead = 256 << 10;  // The WAL's index starts at 32 KiB.

// Nothing if the file is missing or too large. Other failures may pass, so they are thrown.
std::string read_sample_file(const std::filesystem::path& path) {
  try {
    return read_file(path, kMaxSampleFileBytes);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory &&
        error.code() != std::errc::file_too_large) {
      throw;
    }
    return {};
  }
}

}  // namespace

bool DataFolder::make_root() const {
  if (std::filesystem::exists(root_)) return false;
  make_durable_folder(root_);
  std::error_code has_no_modes;
  std::filesystem::permissions(root_, std::filesystem::perms::others_all,
                               std::filesystem::perm_options::remove, has_no_modes);
  return true;
}

sqlite::Database DataFolder::open_or_create() const {
  make_root();
  create_database(*this);
  make_durable_folder(uploads());
  return open();
}

sqlite::Database DataFolder::open() const {
  // While the WAL's index exists, some connection has the room that reading needs.
  if (!std::filesystem::exists(existing().database() += "-shm")) {
    draw_on_reserve(reserve(), kBytesToRead);
  }
  return connect_to_database(*this);
}

DataFolder DataFolder::existing() const {
  if (!std::filesystem::exists(database())) {
    throw std::runtime_error(fmt::format(
        "{} holds no server's data. Start gpuserver or add units first, or give --data-dir",
        root_.string()));
  }
  return *this;
}

void DataFolder::save_samples(const std::string& sha256, std::string_view data) const {
  const std::filesystem::path path = samples(sha256);
  if (read_sample_file(path) == data) return;
  require_room(data.size());
  make_durable_folder(path.parent_path());
  write_file_atomically(path, data);
}

OpenFile DataFolder::stage_samples(const std::string& sha256, std::string_view data) const {
  const std::filesystem::path path = samples(sha256);
  if (read_sample_file(path) == data) return {path, O_RDONLY};
  require_room(data.size());
  std::filesystem::create_directories(path.parent_path());
  // It is safe to write in place, since any other writer of this file writes the same bytes.
  OpenFile file(path, O_WRONLY | O_CREAT);
  file.write_at(0, data);
  file.end_at(std::ssize(data));
  return file;
}

int64_t DataFolder::room_bytes() const {
  const auto available = static_cast<int64_t>(std::filesystem::space(root_).available);
  return std::max<int64_t>(available - kSpareDiskBytes, 0);
}

void DataFolder::require_room(size_t size_bytes) const {
  if (room_bytes() >= static_cast<int64_t>(size_bytes)) return;
  throw DiskFull(
      fmt::format("the disk of {} is nearly full, and its last {} MiB are kept for results",
                  root_.string(), kSpareDiskBytes >> 20));
}

std::string DataFolder::load_samples(const std::string& sha256) const {
  std::string data = read_sample_file(samples(sha256));
  if (sha256_hex(data) == sha256) return data;
  throw Refusal(Refusal::Kind::kDataLost,
                fmt::format("the server's sample file {} is missing or damaged", sha256));
}

}  // namespace chirpgrid::server::store
