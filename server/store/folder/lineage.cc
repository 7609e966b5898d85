#include "server/store/folder/lineage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <climits>
#include <system_error>

#include "common/files.h"
#include "common/open_file.h"

namespace chirpgrid::server::store {
namespace {

// It has a file for each successor, which is named by the stamp and holds the path.
std::filesystem::path successor_records(const DataFolder& origin) {
  return origin.root() / "restored-to";
}

// The marker's inode and time of birth, or an empty string if there is no marker. Where the file
// system keeps no such time, that of the last status change stands in, which no copy can keep.
std::string read_folder_stamp(const DataFolder& folder) {
  struct statx marker {};
  if (::statx(AT_FDCWD, folder.origin_marker().c_str(), 0, STATX_INO | STATX_BTIME | STATX_CTIME,
              &marker) != 0) {
    return "";
  }
  const auto& time = (marker.stx_mask & STATX_BTIME) != 0 ? marker.stx_btime : marker.stx_ctime;
  return fmt::format("{} {}.{:09}", marker.stx_ino, time.tv_sec, time.tv_nsec);
}

}  // namespace

StampedFolder stamp_folder(const DataFolder& folder) {
  const OpenFile marker(folder.origin_marker(), O_RDONLY | O_CREAT);
  return {std::filesystem::canonical(folder.root()), read_folder_stamp(folder)};
}

void forget_lineage(const DataFolder& folder) {
  std::filesystem::remove(folder.origin_marker());
  std::filesystem::remove_all(successor_records(folder));
}

std::optional<DataFolder> find_stamped_folder(const StampedFolder& wanted) {
  if (wanted.stamp.empty()) return std::nullopt;
  const DataFolder unmoved(wanted.path);
  if (read_folder_stamp(unmoved) == wanted.stamp) return unmoved;
  for (const std::filesystem::path& path : folder_entries(wanted.path.parent_path())) {
    const DataFolder sibling(path);
    if (read_folder_stamp(sibling) == wanted.stamp) return sibling;
  }
  return std::nullopt;
}

void record_successor(const DataFolder& origin, const StampedFolder& successor) {
  try {
    make_durable_folder(successor_records(origin));
    write_file_atomically(successor_records(origin) / successor.stamp, successor.path.string());
  } catch (const std::system_error&) {
    std::filesystem::remove(origin.origin_marker());
    throw;
  }
}

std::vector<StampedFolder> successors_of(const DataFolder& origin) {
  std::vector<StampedFolder> successors;
  if (!std::filesystem::exists(successor_records(origin))) return successors;
  for (const auto& record : std::filesystem::directory_iterator(successor_records(origin))) {
    if (is_unfinished_write(record.path())) continue;
    successors.push_back({read_file(record.path(), PATH_MAX), record.path().filename()});
  }
  return successors;
}

}  // namespace chirpgrid::server::store
