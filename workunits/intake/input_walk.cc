#include "workunits/intake/input_walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <optional>
#include <span>

#include "common/text.h"
#include "workunits/formats/unit_file.h"
#include "workunits/input_error.h"
#include "workunits/recordings/formats.h"
#include "workunits/recordings/name_facts.h"

namespace chirpgrid {
namespace {

struct FoundFiles {
  std::vector<std::filesystem::path> files;
  std::vector<PassedOverFile> others;  // One may yet turn out to be a recording's data.
  std::vector<std::string> problems;   // Such as a folder that cannot be read.
};

std::filesystem::path identity_of(const std::filesystem::path& file) {
  std::error_code unreadable;
  const std::filesystem::path canonical = std::filesystem::canonical(file, unreadable);
  return unreadable ? file : canonical;
}

bool has_unit_extension(const std::filesystem::path& path) {
  const std::string extension = recordings::extension_of(path);
  return extension == "sah" || extension == "wu" || extension == "unit";
}

// SETI@home's results are .sah files too, and often lie beside their units.
bool is_sah_result(const std::filesystem::path& path) {
  std::string first_word;
  std::ifstream(path) >> std::setw(64) >> first_word;
  return first_word == "<result>";
}

std::optional<recordings::ForeignFormat> foreign_format_at(const std::filesystem::path& path) {
  try {
    return recordings::foreign_format_of(*recordings::file_bytes(path));
  } catch (const InputError& unreadable) {
    return recordings::ForeignFormat{recordings::ForeignFormat::Kind::kOther, unreadable.what()};
  }
}

// Nothing for a file to try. What has the name of a unit or a recording is tried even if it is a
// pipe or a broken link, so that it is refused with its cause.
std::optional<std::string> reason_to_pass_over(const std::filesystem::directory_entry& entry,
                                               const RecordingOptions& options) {
  std::error_code unreadable;
  if (entry.is_directory(unreadable))
    return "a link to a folder, which is read only if you name it";
  if (has_unit_extension(entry)) {
    if (entry.is_regular_file(unreadable) && is_sah_result(entry)) return "a SETI@home result";
    return std::nullopt;
  }
  if (recordings::is_hidden(entry)) return "a hidden file";
  const std::string extension = recordings::extension_of(entry);
  if (extension == "sigmf-data" && recordings::file_beside(entry, "sigmf-meta"))
    return "its .sigmf-meta file is refused, or names other data";
  if (extension == "sigmf-collection") return "a SigMF collection, which holds no samples";
  if (seems_to_be_recording(entry, options)) return std::nullopt;
  if (const auto foreign = foreign_format_at(entry)) return foreign->cause;
  RecordingOptions with_format;
  with_format.format = "cs16";
  return is_named_like_recording(entry, with_format)
             ? "its name gives no sample type; if it is headerless IQ, give --format"
             : "neither its name nor its first bytes are those of a unit or a recording";
}

// Links to folders are not followed, since they may lead in a circle.
void search_folder(const std::filesystem::path& folder, const RecordingOptions& options,
                   FoundFiles& found) {
  std::vector<std::filesystem::path> folders;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (!entry.is_symlink() && entry.is_directory()) {
        folders.push_back(entry);
      } else if (const auto reason = reason_to_pass_over(entry, options)) {
        found.others.push_back({entry, *reason});
      } else {
        found.files.push_back(entry);
      }
    }
  } catch (const std::filesystem::filesystem_error& error) {
    found.problems.push_back(folder.string() + ": " + error.code().message());
  }
  for (const std::filesystem::path& inner : folders) search_folder(inner, options, found);
}

// The path itself, or all that is in and under a folder.
FoundFiles files_at(const std::filesystem::path& path, const RecordingOptions& options) {
  std::error_code unreadable;
  if (!std::filesystem::is_directory(path, unreadable)) return {{path}, {}, {}};
  FoundFiles found;
  search_folder(path, options, found);
  if (found.files.empty() && found.problems.empty()) {
    found.problems.push_back(path.string() +
                             ": no .sah, .wu or .unit files in it, and no recordings");
  }
  std::ranges::sort(found.files);
  std::ranges::sort(found.others, {}, &PassedOverFile::path);
  return found;
}

bool is_unit_file(const std::filesystem::path& path, const RecordingOptions& options) {
  if (has_unit_extension(path)) return true;
  return options.format.empty() && !options.sample_rate_hz && !seems_to_be_recording(path, options);
}

// It adds a hint if the file could be headerless IQ.
v1::Unit read_unit_with_hint(const std::filesystem::path& path) {
  try {
    return read_unit_file(path);
  } catch (const InputError& error) {
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(path, unreadable)) throw;
    const auto foreign = foreign_format_at(path);
    if (foreign && foreign->kind != recordings::ForeignFormat::Kind::kText)
      throw InputError(path.string() + ": " + foreign->cause);
    if (foreign || has_unit_extension(path)) throw;
    throw InputError(error.what() +
                     std::string(". If it is headerless IQ, give --format and --sample-rate"));
  }
}

}  // namespace

void tell(const std::string& name, const std::string& news) {
  fmt::print(stderr, "{}: {}\n", printable(name), printable(news));
}

void InputWalk::visit(const std::vector<std::string>& paths, const OnUnit& on_unit,
                      const OnRecording& on_recording) {
  std::vector<std::filesystem::path> files;
  std::vector<PassedOverFile> others;
  for (const std::string& path : paths) {
    const FoundFiles found = files_at(path, options_);
    files.insert(files.end(), found.files.begin(), found.files.end());
    others.insert(others.end(), found.others.begin(), found.others.end());
    for (const std::string& problem : found.problems) refuse(problem);
  }
  // SigMF metadata goes first, since it may claim any other file as its data.
  std::stable_partition(files.begin(), files.end(), [](const std::filesystem::path& file) {
    return recordings::extension_of(file) == "sigmf-meta";
  });
  for (const std::filesystem::path& file : files) {
    if (recording_files_.contains(identity_of(file))) continue;
    try {
      if (is_unit_file(file, options_)) {
        v1::Unit unit = read_unit_with_hint(file);
        attempt(file, [&] { on_unit(file, std::move(unit)); });
        continue;
      }
      for (const auto& recording : open_recordings(file, options_)) {
        visit(*recording, [&] { on_recording(file, *recording); });
      }
    } catch (const InputError& error) {
      refuse(error.what());  // The readers' errors name the file.
    }
  }
  list_passed_over(others, files);
}

void InputWalk::visit(Recording& recording, const std::function<void()>& action) {
  const RecordingDescription& description = recording.description();
  for (const auto& file : description.files) recording_files_.insert(identity_of(file));
  for (const std::string& note : description.inferred) tell(description.name, note);
  for (const std::string& text : description.warnings) tell(description.name, "warning: " + text);
  attempt(description.files.front(), action);
}

void InputWalk::attempt(const std::filesystem::path& file, const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    refuse(file.string() + ": " + error.what());
  }
}

void InputWalk::refuse(const std::string& cause) {
  tell(program_, cause);
  ++refused_;
}

void InputWalk::list_passed_over(const std::vector<PassedOverFile>& others,
                                 const std::vector<std::filesystem::path>& tried) {
  std::set<std::filesystem::path> accounted_for = recording_files_;
  for (const std::filesystem::path& file : tried) accounted_for.insert(identity_of(file));
  const size_t before = passed_over_.size();
  for (const PassedOverFile& file : others) {
    if (!accounted_for.contains(identity_of(file.path))) passed_over_.push_back(file);
  }
  const size_t count = passed_over_.size() - before;
  if (count > 0) fmt::print(stderr, "Passed over {} file{}:\n", count, count == 1 ? "" : "s");
  for (const PassedOverFile& file : std::span(passed_over_).last(count)) {
    tell("  " + file.path.string(), file.reason);
  }
}

}  // namespace chirpgrid
