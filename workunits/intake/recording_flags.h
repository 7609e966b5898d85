// Groups of flags that several commands about recordings share. Each writes to what it is given,
// which must outlive the parsing.

#pragma once

#include "server/commands/command_line.h"
#include "workunits/intake/request.h"

namespace chirpgrid::server {

void add_reading_flags(CLI::App& command, RecordingOptions& options);
void add_selection_flags(CLI::App& command, Selection& selection);
void add_setting_flags(CLI::App& command, SettingChanges& changes);
void add_label_flags(CLI::App& command, RecordingLabels& labels);

// Takes 2.4e6, 250k or 1420MHz.
CLI::Option* add_hertz_option(CLI::App& command, const std::string& name,
                              std::optional<double>& value, const std::string& help);

// Throws CLI::ValidationError for a range that ends before it starts.
void require_ordered(const Selection& selection);

}  // namespace chirpgrid::server
