// Units in files: SETI@home's .sah or .wu, and our own. docs/formats.md describes both.

#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {

inline constexpr size_t kMaxUnitFileBytes = kMaxUnitSampleBytes + (2 << 20);

// Tells the formats apart by content. The unit that it returns can be searched. Throws
// InputError, with one line that names the file and the cause.
v1::Unit read_unit_file(const std::filesystem::path& path);

// The same for a file's content. Its errors name the cause alone.
v1::Unit parse_unit_file(std::string_view content);

// Writes our own format, atomically. Throws std::system_error.
void write_unit_file(const std::filesystem::path& path, const v1::Unit& unit);

}  // namespace chirpgrid
