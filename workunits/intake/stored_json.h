// The JSON in which search settings, selections and reading options are stored.

#pragma once

#include <span>
#include <string>

#include "workunits/intake/request.h"
#include "workunits/split/search_settings.h"

namespace chirpgrid::server {

struct SettingName {
  const char* key;
  const char* flag;
  const char* type;
  const char* help;
};
std::span<const SettingName> setting_names();

// These two throw InputError, for a value that is no number or is out of range.
std::string change_settings(const std::string& json, const SettingChanges& changes);
// What the JSON leaves out has its default.
SearchSettings parse_settings(const std::string& json);
// With every setting that has a value. Equal settings give equal text.
std::string settings_json(const SearchSettings& settings);

Selection parse_selection(const std::string& json);
std::string selection_json(const Selection& selection);

RecordingOptions parse_reading_options(const std::string& json);
std::string reading_options_json(const RecordingOptions& options);

}  // namespace chirpgrid::server
