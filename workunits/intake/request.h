// What an operator asks of a recording.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "workunits/recordings/recording.h"

namespace chirpgrid::server {

// Sky frequencies, and seconds from the recording's first sample.
struct Selection {
  std::optional<double> low_hz;
  std::optional<double> high_hz;
  std::optional<double> from_s;
  std::optional<double> to_s;

  friend bool operator==(const Selection&, const Selection&) = default;
};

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

}  // namespace chirpgrid::server
