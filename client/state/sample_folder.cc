#include "client/state/sample_folder.h"

#include <fmt/core.h>

#include <system_error>

#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"

namespace chirpgrid {

bool are_samples_of(const v1::Lease& lease, const std::string& data) {
  std::string expected;
  for (const char byte : lease.samples_sha256()) {
    expected += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  }
  return sha256_hex(data) == expected;
}

SampleFolder::SampleFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

std::filesystem::path SampleFolder::file_of(uint64_t lease_id) const {
  return folder_ / fmt::format("lease-{}", lease_id);
}

void SampleFolder::write(uint64_t lease_id, const std::string& data) const {
  std::filesystem::create_directories(folder_);
  // They may be unpublished, and a cluster's scratch folder is open to its other users.
  write_file_atomically(file_of(lease_id), data, FileAccess::kOwnerOnly);
}

std::optional<std::string> SampleFolder::read(const v1::Lease& lease) const {
  try {
    std::string data = read_file(file_of(lease.id()), lease.samples_size_bytes());
    return are_samples_of(lease, data) ? std::optional(std::move(data)) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void SampleFolder::erase(uint64_t lease_id) const {
  std::error_code left_for_the_next_start;
  std::filesystem::remove(file_of(lease_id), left_for_the_next_start);
}

void SampleFolder::erase_all_but(const std::set<uint64_t>& lease_ids) const {
  std::set<std::filesystem::path> kept;
  for (const uint64_t lease_id : lease_ids) kept.insert(file_of(lease_id));
  for (const auto& file : folder_entries(folder_)) {
    // The folder might be one that its owner had before, so only our own names go.
    const std::string name = file.filename();
    const bool ours = !first_match(name, "^(lease-[0-9]+)$").empty() || is_unfinished_write(file);
    std::error_code left_for_the_next_start;
    if (ours && !kept.contains(file)) std::filesystem::remove(file, left_for_the_next_start);
  }
}

}  // namespace chirpgrid
