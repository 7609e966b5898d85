#include "server/store/folder/data_folder.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <system_error>

#include "common/crypto.h"
#include "common/files.h"
#include "server/base/refusal.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/unit_limits.h"

namespace chirpgrid::server::store {
namespace {

// The largest is a unit before cleaning, which takes twice the bytes and a header.
constexpr size_t kMaxSampleFileBytes = 2 * kMaxUnitSampleBytes + (size_t{1} << 20);
constexpr int64_t kSpareDiskBytes = 256 << 20;

// Syncing the whole file system is quicker for many small files. But it also writes out the split's
// scratch, which is several times the size of the samples.
constexpr size_t kLeastBytesToSyncAlone = 24 << 10;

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

bool holds_samples(const std::string& file, const std::string& sha256) {
  return sha256_hex(unpack_samples(file, kMaxSampleFileBytes)) == sha256;
}

Refusal loss_of_samples(const std::string& sha256) {
  return {Refusal::Kind::kDataLost,
          fmt::format("the server's sample file {} is missing or damaged", sha256)};
}

void require_room(const DataFolder& folder, size_t size_bytes) {
  if (folder.room_bytes() >= static_cast<int64_t>(size_bytes)) return;
  throw DiskFull(
      fmt::format("the disk of {} is nearly full, and its last {} MiB are kept for results",
                  folder.root().string(), kSpareDiskBytes >> 20));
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

DataFolder DataFolder::existing() const {
  if (!std::filesystem::exists(database())) {
    throw std::runtime_error(fmt::format(
        "{} holds no server's data. Start gpuserver or add units first, or give --data-dir",
        root_.string()));
  }
  return *this;
}

int64_t DataFolder::save_samples(const std::string& sha256, std::string_view data) const {
  const std::filesystem::path path = samples(sha256);
  const std::string packed = pack_samples(data);
  if (read_sample_file(path) != packed) {
    require_room(*this, packed.size());
    make_durable_folder(path.parent_path());
    write_file_atomically(path, packed);
  }
  return std::ssize(packed);
}

int64_t DataFolder::room_bytes() const {
  const auto available = static_cast<int64_t>(std::filesystem::space(root_).available);
  return std::max<int64_t>(available - kSpareDiskBytes, 0);
}

std::string DataFolder::load_samples(const std::string& sha256) const {
  std::string data = unpack_samples(read_sample_file(samples(sha256)), kMaxSampleFileBytes);
  if (sha256_hex(data) != sha256) throw loss_of_samples(sha256);
  return data;
}

std::string DataFolder::load_packed_samples(const std::string& sha256) const {
  std::string file = read_sample_file(samples(sha256));
  if (!holds_samples(file, sha256)) throw loss_of_samples(sha256);
  return file;
}

StagedSamples::StagedSamples(const DataFolder& folder)
    : folder_(&folder), sample_folder_(folder.sample_folder(), O_RDONLY | O_DIRECTORY) {}

int64_t StagedSamples::add(const std::string& sha256, std::string_view packed) {
  const std::filesystem::path path = folder_->samples(sha256);
  // A sound file may be in use, so it stays even if another version packed it differently.
  const std::string present = read_sample_file(path);
  const bool is_whole = present == packed || (!present.empty() && holds_samples(present, sha256));
  if (!is_whole) require_room(*folder_, packed.size());
  std::filesystem::create_directories(path.parent_path());
  OpenFile file(path, is_whole ? O_RDONLY : O_WRONLY | O_CREAT);
  if (!is_whole) {
    // It is safe to write in place, since any other writer of this file writes the same bytes.
    file.write_at(0, packed);
    file.end_at(std::ssize(packed));
  }
  if (packed.size() < kLeastBytesToSyncAlone) {
    has_small_files_ = true;
  } else {
    large_files_.push_back(std::move(file));
    subfolders_.insert(path.parent_path());
  }
  return is_whole ? std::ssize(present) : std::ssize(packed);
}

void StagedSamples::make_durable() const {
  if (has_small_files_) {
    sample_folder_.sync_all();
    return;
  }
  for (const OpenFile& file : large_files_) file.sync();
  for (const std::filesystem::path& subfolder : subfolders_) sync_folder(subfolder);
  sample_folder_.sync();
}

}  // namespace chirpgrid::server::store
