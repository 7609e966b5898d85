#include "server/commands/add_paths.h"

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "server/request_limits.h"
#include "workunits/formats/unit_file.h"
#include "workunits/input_error.h"
#include "workunits/recordings/file_name.h"

namespace chirpgrid::server {
namespace {

bool has_unit_extension(const std::filesystem::path& path) {
  const std::string extension = recordings::extension_of(path);
  return extension == "sah" || extension == "wu" || extension == "unit";
}

// SETI@home's results are .sah files too, and often lie beside their units.
bool is_sah_result(const std::filesystem::path& path) {
  std::string first_word;
  std::ifstream(path) >> std::setw(kMaxNameBytes) >> first_word;
  return first_word == "<result>";
}

bool is_worth_adding(const std::filesystem::directory_entry& entry,
                     const RecordingOptions& options) {
  std::error_code unreadable;
  if (has_unit_extension(entry)) return entry.is_regular_file(unreadable) && !is_sah_result(entry);
  const bool has_metadata = recordings::extension_of(entry) == "sigmf-data" &&
                            recordings::file_beside(entry, "sigmf-meta");
  return is_named_like_recording(entry, options) && !has_metadata &&
         !entry.is_directory(unreadable);
}

// Links to folders are not followed, since they may lead in a circle.
void search_folder(const std::filesystem::path& folder, const RecordingOptions& options,
                   FoundFiles& found) {
  std::vector<std::filesystem::path> folders;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (!entry.is_symlink() && entry.is_directory()) {
        folders.push_back(entry);
      } else if (is_worth_adding(entry, options)) {
        found.files.push_back(entry);
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    found.problems.push_back(folder.string() + ": " + error.code().message());
  }
  for (const std::filesystem::path& inner : folders) search_folder(inner, options, found);
}

}  // namespace

FoundFiles files_to_add_at(const std::filesystem::path& path, const RecordingOptions& options) {
  std::error_code unreadable;
  if (!std::filesystem::is_directory(path, unreadable)) return {{path}, {}};
  FoundFiles found;
  search_folder(path, options, found);
  if (found.files.empty() && found.problems.empty()) {
    found.problems.push_back(path.string() +
                             ": no .sah, .wu or .unit files in it, and no recordings");
  }
  std::ranges::sort(found.files);
  return found;
}

void put_metadata_first(std::vector<std::filesystem::path>& files) {
  std::stable_partition(files.begin(), files.end(), [](const std::filesystem::path& file) {
    return recordings::extension_of(file) == "sigmf-meta";
  });
}

bool is_unit_file(const std::filesystem::path& path, const RecordingOptions& options) {
  if (has_unit_extension(path)) return true;
  return options.format.empty() && !options.sample_rate_hz && !seems_to_be_recording(path, options);
}

v1::Unit read_unit_to_add(const std::filesystem::path& path) {
  try {
    return read_unit_file(path);
  } catch (const InputError& error) {
    std::error_code unreadable;
    if (has_unit_extension(path) || !std::filesystem::is_regular_file(path, unreadable)) throw;
    throw InputError(error.what() +
                     std::string(". If it is headerless IQ, give --format and --sample-rate"));
  }
}

}  // namespace chirpgrid::server
