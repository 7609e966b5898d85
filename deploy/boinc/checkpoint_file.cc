#include "deploy/boinc/checkpoint_file.h"

#include <spdlog/spdlog.h>

#include <system_error>

#include "common/crypto.h"
#include "common/files.h"

namespace chirpgrid {

CheckpointFile::CheckpointFile(std::filesystem::path path, const v1::Unit& unit)
    : path_(std::move(path)), unit_sha256_(sha256_hex(unit.SerializeAsString())) {}

std::string CheckpointFile::heading_for(const std::string& body) const {
  return "chirpgrid checkpoint 1\n" + sha256_hex(unit_sha256_ + body) + '\n';
}

std::string CheckpointFile::load() const {
  constexpr size_t kMaxCheckpointBytes = 256 << 20;
  if (!std::filesystem::exists(path_)) return {};
  const std::string content = read_file(path_, kMaxCheckpointBytes);
  std::string body = content.substr(std::min(heading_for("").size(), content.size()));
  if (content.starts_with(heading_for(body))) return body;
  spdlog::warn("the checkpoint is damaged or another unit's, so the search starts again");
  return {};
}

void CheckpointFile::save(const std::string& checkpoint) const {
  try {
    write_file_atomically(path_, heading_for(checkpoint) + checkpoint);
  } catch (const std::system_error& error) {
    spdlog::warn("cannot save a checkpoint: {}", error.what());
  }
}

}  // namespace chirpgrid
