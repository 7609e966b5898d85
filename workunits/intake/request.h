// What a user asks of a recording.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "workunits/intake/recording_splitter.h"
#include "workunits/recordings/recording.h"
#include "workunits/signals/coverage/coverage.h"

namespace chirpgrid {

// What is not given stays as the file or an earlier command had it.
struct RecordingLabels {
  std::optional<std::string> source_name;
  std::optional<double> right_ascension_hours;
  std::optional<double> declination_degrees;
  std::optional<bool> off_target;
  std::optional<std::string> cadence;
  std::optional<Observatory> observatory;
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

// The JSON in which search settings, selections and reading options are stored.

// Of all analyses.
std::vector<SettingName> setting_names();

// These two throw InputError, for a value that is no number or is out of range.
std::string change_settings(const std::string& json, const SettingChanges& changes);
// What the JSON leaves out gets its default, if it has one.
std::string complete_settings(const std::string& json);

Selection parse_selection(const std::string& json);
std::string selection_json(const Selection& selection);

RecordingOptions parse_reading_options(const std::string& json);
std::string reading_options_json(const RecordingOptions& options);

}  // namespace chirpgrid
