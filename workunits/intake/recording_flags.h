// Groups of flags that several commands about recordings share. Each writes to what it is given,
// which must outlive the parsing.

#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "workunits/input_error.h"
#include "workunits/intake/request.h"

namespace chirpgrid {

// The paths, and all that `gpuserver add` and `gpuclient search` share.
void add_input_flags(CLI::App& command, std::vector<std::string>& paths, RecordingRequest& request);
// Those of them that say what to search, and how.
void add_search_flags(CLI::App& command, RecordingRequest& request);

void add_reading_flags(CLI::App& command, RecordingOptions& options);
void add_setting_flags(CLI::App& command, SettingChanges& changes);
void add_label_flags(CLI::App& command, RecordingLabels& labels);

CLI::Option* add_min_scans_option(CLI::App& command, std::optional<int>& min_scans);

// Takes 2.4e6, 250k or 1420MHz.
CLI::Option* add_hertz_option(CLI::App& command, const std::string& name,
                              std::optional<double>& value, const std::string& help);
CLI::Option* add_seconds_option(CLI::App& command, const std::string& name,
                                std::optional<double>& value, const std::string& help);

// Throws CLI::ValidationError for a range that ends before it starts.
void require_ordered(const Selection& selection);

// Bad settings are wrong usage, not a bad file.
auto as_usage(const auto& run) {
  try {
    return run();
  } catch (const InputError& error) {
    throw CLI::ValidationError(error.what());
  }
}

}  // namespace chirpgrid
