#include "server/store/folder/upload_spool.h"

#include <fcntl.h>

#include <algorithm>
#include <charconv>

#include "common/assert.h"
#include "common/crypto.h"

namespace chirpgrid::server::store {
namespace {

constexpr int64_t kSegmentBytes = int64_t{16} << 20;

std::filesystem::path segment_path(const std::filesystem::path& folder, int64_t segment) {
  return folder / std::to_string(segment);
}

std::vector<int64_t> segments_in(const std::filesystem::path& folder) {
  std::vector<int64_t> segments;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    int64_t segment = 0;
    std::from_chars(name.data(), name.data() + name.size(), segment);
    if (std::to_string(segment) == name) segments.push_back(segment);
  }
  return segments;
}

}  // namespace

UploadSpool::UploadSpool(std::filesystem::path folder) : folder_(std::move(folder)) {
  for (const int64_t segment : segments_in(folder_)) segment_ = std::max(segment_, segment);
}

UploadPlace UploadSpool::append(std::string_view bytes) {
  if (!file_) start_segment();
  synced_ = false;
  file_->write_at(size_bytes_, bytes);
  UploadPlace place{segment_, size_bytes_, std::ssize(bytes), sha256_hex(bytes)};
  size_bytes_ += place.size_bytes;
  return place;
}

void UploadSpool::sync() {
  if (synced_) return;
  CHIRPGRID_ASSERT(file_.has_value());
  synced_ = true;
  try {
    file_->sync();
  } catch (const std::system_error&) {
    file_.reset();  // After a failed sync, a later one says nothing of the same pages.
    throw;
  }
  if (size_bytes_ >= kSegmentBytes) file_.reset();
}

std::vector<int64_t> UploadSpool::retire_all_but(const std::vector<int64_t>& in_use) {
  std::vector<int64_t> unused = segments_in(folder_);
  std::erase_if(unused, [&](int64_t segment) {
    return std::count(in_use.begin(), in_use.end(), segment) > 0 ||
           (segment == segment_ && !synced_);
  });
  if (std::count(unused.begin(), unused.end(), segment_) > 0) file_.reset();
  return unused;
}

void UploadSpool::remove(const std::vector<int64_t>& segments) const {
  std::error_code left_for_next_time;
  for (const int64_t segment : segments) {
    std::filesystem::remove(segment_path(folder_, segment), left_for_next_time);
  }
}

void UploadSpool::start_segment() {
  size_bytes_ = 0;
  file_.emplace(segment_path(folder_, ++segment_), O_WRONLY | O_CREAT | O_EXCL);
  sync_folder(folder_);
}

std::optional<std::string> read_upload(const std::filesystem::path& folder,
                                       const UploadPlace& place) {
  const std::filesystem::path path = segment_path(folder, place.segment);
  if (!std::filesystem::exists(path)) return std::nullopt;
  std::string bytes = OpenFile(path, O_RDONLY).read_at(place.offset, place.size_bytes);
  if (sha256_hex(bytes) != place.sha256) return std::nullopt;
  return bytes;
}

}  // namespace chirpgrid::server::store
