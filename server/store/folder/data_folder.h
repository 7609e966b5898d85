#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/open_file.h"
#include "common/sqlite.h"
#include "workunits/signals/ids.h"

namespace chirpgrid::server::store {

// There is no room for more samples. Some is left for the database.
struct DiskFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Where a server keeps everything. A backup has the same layout.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path database() const { return root_ / "chirpgrid.db"; }
  [[nodiscard]] std::filesystem::path uploads() const { return root_ / "uploads"; }
  [[nodiscard]] std::filesystem::path tls_identity() const { return root_ / "tls.pem"; }
  [[nodiscard]] std::filesystem::path server_lock() const { return root_ / "server.lock"; }
  [[nodiscard]] std::filesystem::path writer_lock() const { return root_ / "writer.lock"; }
  [[nodiscard]] std::filesystem::path commit_lock() const { return root_ / "commit.lock"; }
  [[nodiscard]] std::filesystem::path reserve() const { return root_ / "reserve"; }
  [[nodiscard]] std::filesystem::path database_before_upgrade() const {
    return root_ / "before-upgrade.db";
  }
  [[nodiscard]] std::filesystem::path sample_folder() const { return root_ / "samples"; }
  [[nodiscard]] std::filesystem::path samples(const std::string& sha256) const {
    return sample_folder() / sha256.substr(0, 2) / sha256;
  }

  // Makes the folder, closed to the machine's other users. Returns false if it existed already.
  bool make_root() const;
  // Makes the folder, the database and the default project if they are new, and migrates.
  [[nodiscard]] sqlite::Database open_or_create() const;
  // These two throw if there is no database. To change it, take a Writer.
  [[nodiscard]] DataFolder existing() const;
  [[nodiscard]] sqlite::Database open() const;

  // Durable on return. It mends a damaged copy. Throws DiskFull.
  void save_samples(const std::string& sha256, std::string_view data) const;
  // The same for StagedSamples, without waiting for the disk.
  [[nodiscard]] OpenFile stage_samples(const std::string& sha256, std::string_view data) const;
  // The free space that new samples may use.
  [[nodiscard]] int64_t room_bytes() const;
  // Throws Refusal if the file is missing or does not have this hash.
  [[nodiscard]] std::string load_samples(const std::string& sha256) const;

 private:
  void require_room(size_t size_bytes) const;

  std::filesystem::path root_;
};

}  // namespace chirpgrid::server::store
