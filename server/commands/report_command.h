#pragma once

#include "server/commands/command_line.h"

namespace chirpgrid::server {

void add_report_action(CLI::App& recording_command, const ChosenFolder& folder);

}  // namespace chirpgrid::server
