// What a user asks of a recording.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "workunits/recordings/recording.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// What is not given stays as the file or an earlier command had it.
struct RecordingLabels {
  std::optional<std::string> source_name;
  std::optional<double> right_ascension_hours;
  std::optional<double> declination_degrees;
  std::optional<bool> off_target;
};

// By SettingName::key, as typed: a number, a list of searches, or "default".
using SettingChanges = std::map<std::string, std::string>;

struct RecordingRequest {
  RecordingOptions reading;
  Selection selection;
  SettingChanges settings;  // They go over the project's.
  RecordingLabels labels;
  bool dry_run = false;
  // Goes through streams that have been added too, and so restores samples that are freed or lost.
  bool again = false;
};

}  // namespace chirpgrid
