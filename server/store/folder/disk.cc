#include "server/store/folder/disk.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include "common/open_file.h"

namespace chirpgrid::server::store {
namespace {

constexpr int64_t kReserveBytes = int64_t{32} << 20;
constexpr int64_t kStatBlockBytes = 512;

int64_t free_bytes_beside(const std::filesystem::path& file) {
  return static_cast<int64_t>(std::filesystem::space(file.parent_path()).available);
}

// A copy of the folder may have made the file sparse, so its size says nothing.
int64_t allocated_bytes(const std::filesystem::path& file) {
  struct stat status {};
  return ::stat(file.c_str(), &status) == 0 ? status.st_blocks * kStatBlockBytes : 0;
}

}  // namespace

// Neither of these reports a failure: the command goes on as it would without a reserve.

void fill_reserve(const std::filesystem::path& reserve) {
  if (allocated_bytes(reserve) >= kReserveBytes) return;
  if (free_bytes_beside(reserve) < 2 * kReserveBytes) return;
  const OwnedDescriptor file(::open(reserve.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  ::fallocate(file.get(), 0, 0, kReserveBytes);
}

void draw_on_reserve(const std::filesystem::path& reserve, int64_t wanted_bytes) {
  const int64_t lacking_bytes = wanted_bytes - free_bytes_beside(reserve);
  if (lacking_bytes <= 0) return;
  std::ignore =
      ::truncate(reserve.c_str(), std::max<int64_t>(allocated_bytes(reserve) - lacking_bytes, 0));
}

// An inode's number may be used again, so its time of birth goes with it where that is kept.
std::string file_stamp(const std::filesystem::path& file) {
  struct statx status {};
  if (::statx(AT_FDCWD, file.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return "";
  if ((status.stx_mask & STATX_BTIME) == 0) status.stx_btime = {};
  return fmt::format("{} {}.{:09}", status.stx_ino, status.stx_btime.tv_sec,
                     status.stx_btime.tv_nsec);
}

uint32_t file_system_type(const std::filesystem::path& path) {
  struct statfs facts {};
  std::filesystem::path place = std::filesystem::absolute(path);
  while (::statfs(place.c_str(), &facts) != 0 && place.has_relative_path()) {
    place = place.parent_path();
  }
  return static_cast<uint32_t>(facts.f_type);
}

std::string_view network_file_system_name(uint32_t type) {
  // The kernel's headers lack some of these numbers, or have had them only since Linux 5.17.
  constexpr std::array<std::pair<uint32_t, std::string_view>, 8> kNames{{{NFS_SUPER_MAGIC, "NFS"},
                                                                         {AFS_FS_MAGIC, "AFS"},
                                                                         {0xFF534D42, "SMB"},
                                                                         {0xFE534D42, "SMB"},
                                                                         {0x00C36400, "CephFS"},
                                                                         {0x0BD00BD0, "Lustre"},
                                                                         {0x47504653, "GPFS"},
                                                                         {0x19830326, "BeeGFS"}}};
  for (const auto& [magic, name] : kNames) {
    if (magic == type) return name;
  }
  return {};
}

}  // namespace chirpgrid::server::store
