#include "gpu/opencl/kernel_cache.h"

#include <system_error>

#include "common/crypto.h"
#include "common/files.h"

namespace chirpgrid::opencl {
namespace {

constexpr size_t kMostBinaryBytes = size_t{64} << 20;
constexpr size_t kSealDigits = 64;

// A file starts with this, since a driver may crash on a binary that is damaged or not its own.
std::string seal(std::string_view version, std::string_view binary) {
  return sha256_hex(sha256_hex(version) + sha256_hex(binary));
}

}  // namespace

std::filesystem::path KernelCache::path_of(std::string_view slot) const {
  return folder_ / (sha256_hex(slot).substr(0, 32) + ".bin");
}

std::optional<std::string> KernelCache::load(std::string_view slot, std::string_view version) const
    try {
  if (folder_.empty()) return std::nullopt;
  const std::string file = read_file(path_of(slot), kMostBinaryBytes);
  if (file.size() <= kSealDigits) return std::nullopt;
  std::string binary = file.substr(kSealDigits);
  if (!file.starts_with(seal(version, binary))) return std::nullopt;
  return binary;
} catch (const std::system_error&) {
  return std::nullopt;
}

void KernelCache::store(std::string_view slot, std::string_view version,
                        std::string_view binary) const try {
  if (folder_.empty()) return;
  std::filesystem::create_directories(folder_);
  write_file_atomically(path_of(slot), seal(version, binary).append(binary),
                        FileAccess::kOwnerOnly);
} catch (const std::system_error&) {
  // The next start compiles again.
}

}  // namespace chirpgrid::opencl
