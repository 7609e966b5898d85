// Keeps units' pieces of signals on disk until they are linked, since they grow with the
// recordings.

#pragma once

#include <cstdint>
#include <filesystem>

#include "common/open_file.h"
#include "workunits/signals/hit.h"

namespace chirpgrid {

// The file has no name, so it goes with the process. Failures are std::system_error.
class PieceFile {
 public:
  struct Place {
    int64_t first_hit = 0;
    size_t hits = 0;
  };

  explicit PieceFile(const std::filesystem::path& folder);

  Place append(const Hits& hits);
  [[nodiscard]] Hits read(Place place) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path folder_;
  OwnedDescriptor descriptor_;
  int64_t hits_written_ = 0;
};

}  // namespace chirpgrid
