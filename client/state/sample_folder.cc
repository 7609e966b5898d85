#include "client/state/sample_folder.h"

#include <fmt/core.h>

#include <system_error>

#include "common/crypto.h"
#include "common/files.h"
#include "common/text.h"
#include "workunits/formats/packed_samples.h"
#include "workunits/unit_limits.h"

namespace chirpgrid {
namespace {

std::optional<std::string> unpack_checked(std::string packed, const std::string& sha256) {
  std::string samples = unpack_samples(std::move(packed), kMaxUnitSampleBytes);
  return sha256_hex(samples) == to_hex(sha256) ? std::optional(std::move(samples)) : std::nullopt;
}

std::optional<std::string> read_checked(const std::filesystem::path& file,
                                        const std::string& sha256) {
  try {
    return unpack_checked(read_file(file, kMaxUnitSampleBytes), sha256);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void remove_if_possible(const std::filesystem::path& file) {
  std::error_code left_for_the_next_start;
  std::filesystem::remove(file, left_for_the_next_start);
}

}  // namespace

bool are_samples_of(const v1::Lease& lease, const std::string& packed) {
  return unpack_checked(packed, lease.samples_sha256()).has_value();
}

void SampleFolder::write(uint64_t lease_id, const std::string& packed) const {
  std::filesystem::create_directories(folder_);
  // They may be unpublished, and a cluster's scratch folder is open to its other users.
  write_file_atomically(file_of(lease_id), packed, FileAccess::kOwnerOnly);
}

std::optional<std::string> SampleFolder::read(const v1::Lease& lease) const {
  return read_checked(file_of(lease.id()), lease.samples_sha256());
}

void SampleFolder::erase(uint64_t lease_id) const { remove_if_possible(file_of(lease_id)); }

void SampleFolder::erase_all_but(const std::set<uint64_t>& lease_ids) const {
  std::set<std::filesystem::path> needed;
  for (const uint64_t lease_id : lease_ids) needed.insert(file_of(lease_id));
  for (const auto& file : folder_entries(folder_)) {
    // The folder might be one that its owner had before, so only our own names go.
    const std::string name = file.filename();
    const bool ours = !first_match(name, "^(lease-[0-9]+|kept-[0-9a-f]{64})$").empty() ||
                      is_unfinished_write(file);
    if (ours && !needed.contains(file)) remove_if_possible(file);
  }
}

void SampleFolder::keep(const v1::Lease& lease, Instant now) {
  const std::filesystem::path own = file_of(lease.id());
  const std::filesystem::path kept = kept_file_of(lease.samples_sha256());
  const std::scoped_lock lock(mutex_);
  std::error_code failure;
  const uint64_t size_bytes = std::filesystem::file_size(own, failure);
  if (failure) return;
  // The lease's own file stays until its result is safe. Some file systems have no links.
  std::filesystem::create_hard_link(own, kept, failure);
  if (failure && !std::filesystem::copy_file(own, kept, failure)) return;
  kept_.push_back({kept, size_bytes, now});
  kept_bytes_ += size_bytes;
}

std::optional<std::string> SampleFolder::read_kept(const std::string& sha256) const {
  return read_checked(kept_file_of(sha256), sha256);
}

void SampleFolder::trim_kept(uint64_t most_bytes, Instant kept_before) {
  const std::scoped_lock lock(mutex_);
  while (!kept_.empty() && (kept_bytes_ > most_bytes || kept_.front().since < kept_before)) {
    remove_if_possible(kept_.front().path);
    kept_bytes_ -= kept_.front().size_bytes;
    kept_.pop_front();
  }
}

uint64_t SampleFolder::kept_bytes() const {
  const std::scoped_lock lock(mutex_);
  return kept_bytes_;
}

std::filesystem::path SampleFolder::file_of(uint64_t lease_id) const {
  return folder_ / fmt::format("lease-{}", lease_id);
}

std::filesystem::path SampleFolder::kept_file_of(const std::string& sha256) const {
  return folder_ / ("kept-" + to_hex(sha256));
}

}  // namespace chirpgrid
