#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <system_error>

#include "chirpgrid/v1/work.pb.h"
#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {

// Nothing unless they have that hash.
inline std::optional<std::string> unpack_checked(std::string packed, const std::string& sha256) {
  std::string samples = unpack_samples(std::move(packed), kMaxUnitSampleBytes);
  return sha256_hex(samples) == to_hex(sha256) ? std::optional(std::move(samples)) : std::nullopt;
}

inline bool are_samples_of(const v1::Lease& lease, const std::string& packed) {
  return unpack_checked(packed, lease.samples_sha256()).has_value();
}

// The samples of the leases in the queue, a file for each, packed if they came so. Any thread may
// call.
class SampleFolder {
 public:
  explicit SampleFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Throws std::system_error.
  void write(uint64_t lease_id, const std::string& data) const {
    std::filesystem::create_directories(folder_);
    // They may be unpublished, and a cluster's scratch folder is open to its other users.
    write_file_atomically(file_of(lease_id), data, FileAccess::kOwnerOnly);
  }

  // Nothing if the file is missing or damaged.
  [[nodiscard]] std::optional<std::string> read(const v1::Lease& lease) const {
    try {
      return unpack_checked(read_file(file_of(lease.id()), kMaxUnitSampleBytes),
                            lease.samples_sha256());
    } catch (const std::system_error&) {
      return std::nullopt;
    }
  }

  void erase(uint64_t lease_id) const {
    std::error_code left_for_the_next_start;
    std::filesystem::remove(file_of(lease_id), left_for_the_next_start);
  }

  void erase_all_but(const std::set<uint64_t>& lease_ids) const {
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

 private:
  [[nodiscard]] std::filesystem::path file_of(uint64_t lease_id) const {
    return folder_ / fmt::format("lease-{}", lease_id);
  }

  std::filesystem::path folder_;
};

}  // namespace chirpgrid
