// gpuserver's commands and flags.

#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>

#include "server/store/data_folder.h"

namespace chirpgrid::server {

// The data folder that the flags chose. It may be called once they are parsed.
using ChosenFolder = std::function<store::DataFolder()>;

// A subcommand whose help ends with an example.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                      const std::string& example);

void add_recording_commands(CLI::App& app, const ChosenFolder& folder);
void add_work_commands(CLI::App& app, const ChosenFolder& folder);
void add_export_command(CLI::App& app, const ChosenFolder& folder);
void add_people_commands(CLI::App& app, const ChosenFolder& folder);

}  // namespace chirpgrid::server
