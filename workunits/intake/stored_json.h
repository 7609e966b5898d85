// The JSON in which search settings, selections and reading options are stored.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "workunits/intake/recording_splitter.h"
#include "workunits/intake/request.h"

namespace chirpgrid {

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
