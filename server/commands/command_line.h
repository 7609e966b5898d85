// gpuserver's commands and flags.

#pragma once

#include <CLI/CLI.hpp>
#include <memory>
#include <string>

#include "server/store/folder/data_folder.h"

namespace chirpgrid::server {

// The data folder that the flags chose. It may be asked for once they are parsed.
class ChosenFolder {
 public:
  explicit ChosenFolder(CLI::App& app);  // Adds those flags.

  // Throws if it holds no database, so that a mistyped --data-dir makes none.
  store::DataFolder operator()() const;
  // For the commands that may start a project. Throws if it is on a network file system.
  [[nodiscard]] store::DataFolder new_or_existing() const;
  // The same with its database made, and a word in the log if that is new.
  [[nodiscard]] store::DataFolder made_if_new() const;

 private:
  struct Flags {
    std::string data_dir;
    bool network_disk = false;
  };

  [[nodiscard]] store::DataFolder named() const;

  std::shared_ptr<Flags> flags_ = std::make_shared<Flags>();
};

// A subcommand whose help ends with an example.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                      const std::string& example);

void add_recording_commands(CLI::App& app, const ChosenFolder& folder);
void add_work_commands(CLI::App& app, const ChosenFolder& folder);
void add_export_command(CLI::App& app, const ChosenFolder& folder);
void add_label_command(CLI::App& app, const ChosenFolder& folder);
void add_cutout_command(CLI::App& app, const ChosenFolder& folder);
void add_people_commands(CLI::App& app, const ChosenFolder& folder);
void add_access_commands(CLI::App& app, const ChosenFolder& folder);

}  // namespace chirpgrid::server
