// What recorders write into a file's name.

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "workunits/recordings/utc.h"

namespace chirpgrid::recordings {

// A fact that the name gives in two ways is left out.
struct NameFacts {
  std::optional<double> sample_rate_hz;
  std::optional<double> center_frequency_hz;
  std::optional<UtcTime> start;  // Only from a time that is known to be UTC.
  bool is_gqrx = false;
};

NameFacts facts_in_name(const std::filesystem::path& path);

// In lower case and without its dot. That of a.sigmf.gz is "sigmf.gz".
std::string extension_of(const std::filesystem::path& path);

// Such as the "._name" files in which macOS keeps attributes.
bool is_hidden(const std::filesystem::path& path);

// The path with this extension, in lower or upper case, if there is such a file.
std::optional<std::filesystem::path> file_beside(const std::filesystem::path& path,
                                                 const std::string& extension);

}  // namespace chirpgrid::recordings
