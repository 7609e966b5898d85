#include "server/commands/command_line.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "common/cli/command_line.h"
#include "common/environment.h"
#include "server/store/folder/disk.h"

namespace chirpgrid::server {

ChosenFolder::ChosenFolder(CLI::App& app) {
  as_setting(app.add_option("--data-dir", flags_->data_dir,
                            "(default: ~/.local/share/chirpgrid/gpuserver)"))
      ->type_name("DIR");
  as_setting(app.add_flag("--network-disk", flags_->network_disk,
                          "Allow a data folder on a network file system, for one machine only"));
}

store::DataFolder ChosenFolder::operator()() const { return named().existing(); }

store::DataFolder ChosenFolder::new_or_existing() const {
  store::DataFolder folder = named();
  const std::string_view shared =
      store::network_file_system_name(store::file_system_type(folder.root()));
  if (shared.empty() || flags_->network_disk) return folder;
  throw std::runtime_error(
      fmt::format("{} is on {}, where a second machine that opens the database can corrupt it. "
                  "Give a --data-dir on a local disk, or --network-disk if none ever will",
                  folder.root().string(), shared));
}

store::DataFolder ChosenFolder::made_if_new() const {
  store::DataFolder folder = new_or_existing();
  const bool is_new = !std::filesystem::exists(folder.database());
  static_cast<void>(folder.open_or_create());
  if (is_new) spdlog::info("made a new data folder, {}", folder.root().string());
  return folder;
}

store::DataFolder ChosenFolder::named() const {
  return store::DataFolder(flags_->data_dir.empty() ? default_data_dir("gpuserver")
                                                    : std::filesystem::path(flags_->data_dir));
}

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                      const std::string& example) {
  return *parent.add_subcommand(name, summary)->footer("Example: gpuserver " + example);
}

}  // namespace chirpgrid::server
