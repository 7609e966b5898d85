// The disk under a data folder.
//
// SQLite needs free space even to read: the first connection makes the WAL's index. So on a full
// disk the very commands that make room would fail. A data folder therefore holds a reserve, a file
// of allocated blocks that commands cut short when they need to.

#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace chirpgrid::server::store {

// Brings the reserve to its full size, if the disk has plenty of room.
void fill_reserve(const std::filesystem::path& reserve);

// Gives back as much of the reserve as it takes for `wanted_bytes` to be free, or all that is left.
void draw_on_reserve(const std::filesystem::path& reserve, int64_t wanted_bytes);

// It stays when the file is changed, renamed or given to another owner, and no copy has it. It is
// empty if there is no such file.
std::string file_stamp(const std::filesystem::path& file);

// Of the path, or of its nearest parent that exists: statfs(2)'s f_type.
uint32_t file_system_type(const std::filesystem::path& path);

// Empty unless the type is that of a file system which several machines share.
std::string_view network_file_system_name(uint32_t type);

}  // namespace chirpgrid::server::store
