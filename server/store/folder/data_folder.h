#pragma once

#include <filesystem>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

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
  // Makes the folder, the database and the default project if they are new. Throws if
  // there are samples but no database.
  [[nodiscard]] sqlite::Database open_or_create() const;
  // These two throw if there is no database. To change it, take a Writer. An older schema is
  // migrated, once a copy has been put aside and unless a server still runs on it.
  [[nodiscard]] DataFolder existing() const;
  [[nodiscard]] sqlite::Database open() const;

  // Packs them, and returns the file's size. It is durable on return, and mends a damaged copy.
  // Throws DiskFull.
  int64_t save_samples(const std::string& sha256, std::string_view data) const;
  // The free space that new samples may use.
  [[nodiscard]] int64_t room_bytes() const;
  // These two throw Refusal if the file is missing or its samples do not have this hash.
  [[nodiscard]] std::string load_samples(const std::string& sha256) const;
  [[nodiscard]] std::string load_packed_samples(const std::string& sha256) const;

 private:
  std::filesystem::path root_;
};

// Sample files that wait for the disk together. No row may refer to them before they have.
class StagedSamples {
 public:
  // The folder must outlive this, and have its sample folder.
  explicit StagedSamples(const DataFolder& folder);

  // Takes what pack_samples gave, and returns the file's size. It mends a damaged copy. A large
  // file stays open until this is destroyed.
  int64_t add(const std::string& sha256, std::string_view packed);
  void make_durable() const;
  [[nodiscard]] size_t open_files() const { return large_files_.size(); }

 private:
  const DataFolder* folder_;
  // These are opened before the writes, since a sync reports only errors that come after that.
  OpenFile sample_folder_;
  std::vector<OpenFile> large_files_;
  std::set<std::filesystem::path> subfolders_;
  bool has_small_files_ = false;
};

}  // namespace chirpgrid::server::store
