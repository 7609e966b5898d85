#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "chirpgrid/v1/work.pb.h"
#include "client/state/threads.h"

namespace chirpgrid {

bool are_samples_of(const v1::Lease& lease, const std::string& packed);

// The samples of the leases in the queue, a file for each, packed if they came so. It also keeps
// some after their reports, for as long as the daemon runs. Any thread may call.
class SampleFolder {
 public:
  explicit SampleFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}
  ~SampleFolder() { trim_kept(0, {}); }

  // Throws std::system_error.
  void write(uint64_t lease_id, const std::string& packed) const;
  // Nothing if the file is missing or damaged.
  [[nodiscard]] std::optional<std::string> read(const v1::Lease& lease) const;
  void erase(uint64_t lease_id) const;
  void erase_all_but(const std::set<uint64_t>& lease_ids) const;

  // If it fails, later units only cost more traffic.
  void keep(const v1::Lease& lease, Instant now);
  [[nodiscard]] std::optional<std::string> read_kept(const std::string& sha256) const;
  // The oldest go first.
  void trim_kept(uint64_t most_bytes, Instant kept_before);
  [[nodiscard]] uint64_t kept_bytes() const;

 private:
  struct KeptFile {
    std::filesystem::path path;
    uint64_t size_bytes = 0;
    Instant since;
  };

  [[nodiscard]] std::filesystem::path file_of(uint64_t lease_id) const;
  [[nodiscard]] std::filesystem::path kept_file_of(const std::string& sha256) const;

  std::filesystem::path folder_;
  mutable std::mutex mutex_;
  std::deque<KeptFile> kept_;
  uint64_t kept_bytes_ = 0;
};

}  // namespace chirpgrid
