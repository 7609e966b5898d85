#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/open_file.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// Unchecked results, with their traces, which would bloat the database. They are appended to
// numbered segment files, so that one sync makes a whole group of them durable. For one thread.
class UploadSpool {
 public:
  explicit UploadSpool(std::filesystem::path folder);

  UploadPlace append(std::string_view bytes);
  // Makes all that was appended durable.
  void sync();

  // The segments that are not in use. Nothing more is appended to them.
  std::vector<int64_t> retire_all_but(const std::vector<int64_t>& in_use);
  // This one may be called from any thread.
  void remove(const std::vector<int64_t>& segments) const;

 private:
  void start_segment();

  std::filesystem::path folder_;
  std::optional<OpenFile> file_;
  int64_t segment_ = 0;
  int64_t size_bytes_ = 0;
  bool synced_ = true;
};

// For any thread. Nothing if the bytes are gone or damaged.
std::optional<std::string> read_upload(const std::filesystem::path& folder,
                                       const UploadPlace& place);

}  // namespace chirpgrid::server::store
