#pragma once

#include <filesystem>
#include <string>

#include "chirpgrid/v1/unit.pb.h"

namespace chirpgrid {

// A line with the format's version, a line with the SHA-256 of unit and checkpoint together, and
// the checkpoint.
class CheckpointFile {
 public:
  CheckpointFile(std::filesystem::path path, const v1::Unit& unit);

  // Empty if the file is missing, damaged or another unit's.
  [[nodiscard]] std::string load() const;
  // A failure is logged, since it costs only time.
  void save(const std::string& checkpoint) const;

 private:
  [[nodiscard]] std::string heading_for(const std::string& body) const;

  std::filesystem::path path_;
  std::string unit_sha256_;
};

}  // namespace chirpgrid
