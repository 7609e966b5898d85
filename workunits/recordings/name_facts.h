// What a file's name says: its extension, and what recorders write into it.

#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "workunits/recordings/recording.h"

namespace chirpgrid::recordings {

template <class T>
struct NameFact {
  std::optional<T> value;
  std::string doubt;  // Why there is no value, though the name seems to hold one.
};

// A number is read whole, or not at all.
struct NameFacts {
  NameFact<double> sample_rate_hz;
  NameFact<double> center_frequency_hz;
  NameFact<UtcTime> start;  // Only from a time that is known to be UTC.
  bool is_gqrx = false;
};

NameFacts facts_in_name(const std::filesystem::path& path);

// These give the name's value. Unless an option replaces it, they tell the user what it is, or why
// there is none.
std::optional<double> center_from_name(const NameFacts& facts, const RecordingOptions& options,
                                       RecordingDescription& description);
std::optional<UtcTime> start_from_name(const NameFacts& facts, const RecordingOptions& options,
                                       RecordingDescription& description);

// The extension, in lower case and without its dot. That of a.sigmf.gz is "sigmf.gz".
std::string extension_of(const std::filesystem::path& path);

// Such as the "._name" files in which macOS keeps attributes.
bool is_hidden(const std::filesystem::path& path);

// The path with this extension, in lower or upper case, if there is such a file.
std::optional<std::filesystem::path> file_beside(const std::filesystem::path& path,
                                                 const std::string& extension);

}  // namespace chirpgrid::recordings
