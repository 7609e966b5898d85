// Goes through the files and folders that a user has named, and opens each unit file and recording.
// A bad file gets a line on standard error, and the rest are still visited.

#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "chirpgrid/v1/unit.pb.h"
#include "workunits/recordings/recording.h"

namespace chirpgrid {

struct PassedOverFile {
  std::filesystem::path path;
  std::string reason;
};

// A line on standard error about one input.
void tell(const std::string& name, const std::string& news);

// Says how off-target recordings are compared, if that rests on starts that nobody knows.
template <class Facts>
void tell_of_unknown_starts(const std::vector<Facts>& recordings) {
  const auto has_start = [](const Facts& facts) { return facts.start.has_value(); };
  if (std::ranges::all_of(recordings, has_start) ||
      std::ranges::none_of(recordings, &Facts::off_target))
    return;
  tell("off-target",
       "recordings with no known start count as one observation, and are never compared with those "
       "that have one. If that is wrong, give each its --start");
}

class InputWalk {
 public:
  // Either may throw InputError, which refuses that one file.
  using OnUnit = std::function<void(const std::filesystem::path&, v1::Unit)>;
  using OnRecording = std::function<void(const std::filesystem::path&, Recording&)>;

  InputWalk(std::string program, RecordingOptions options)
      : program_(std::move(program)), options_(std::move(options)) {}

  // It ends with a list of the folders' other files.
  void visit(const std::vector<std::string>& paths, const OnUnit& on_unit,
             const OnRecording& on_recording);
  // It first says what had to be inferred about the recording.
  void visit(Recording& recording, const std::function<void()>& action);
  // Says why a file is left out, and counts it.
  void refuse(const std::string& cause);

  [[nodiscard]] int64_t refused() const { return refused_; }
  // In its folders, and neither taken nor refused.
  [[nodiscard]] const std::vector<PassedOverFile>& passed_over() const { return passed_over_; }

 private:
  void attempt(const std::filesystem::path& file, const std::function<void()>& action);
  void list_passed_over(const std::vector<PassedOverFile>& others,
                        const std::vector<std::filesystem::path>& tried);

  std::string program_;
  RecordingOptions options_;
  std::set<std::filesystem::path> recording_files_;
  std::vector<PassedOverFile> passed_over_;
  int64_t refused_ = 0;
};

}  // namespace chirpgrid
