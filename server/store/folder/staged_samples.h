#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/open_file.h"
#include "server/store/folder/data_folder.h"

namespace chirpgrid::server::store {

// Sample files that wait for the disk together. No row may refer to them before they have.
class StagedSamples {
 public:
  // The folder must outlive this, and have its sample folder.
  explicit StagedSamples(const DataFolder& folder);

  // It mends a damaged copy. A large file stays open until this is destroyed.
  void add(const std::string& sha256, std::string_view data);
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
