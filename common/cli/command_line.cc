#include "common/cli/command_line.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "common/environment.h"
#include "common/files.h"
#include "common/log.h"
#include "common/os.h"
#include "common/text.h"
#include "common/version.h"

namespace chirpgrid {
namespace {

// A setting as it would be written after its flag.
struct SettingText {
  std::vector<std::string> values;  // More than one for an array.
  std::string origin;               // For errors, as "gpuclient.toml, line 3: threads".
};

using FileSettings = std::map<std::string, SettingText>;

constexpr size_t kMaxSettingsFileBytes = 1 << 20;

std::string scalar_text(const toml::node& node, const std::string& origin) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  throw std::runtime_error(origin + " must be a string, a number, true, false or a list of these");
}

toml::table parse_toml(const std::filesystem::path& path) {
  try {
    return toml::parse(read_file(path, kMaxSettingsFileBytes));
  } catch (const toml::parse_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", path.string(),
                                         error.source().begin.line, error.description()));
  }
}

// The keys of a TOML file. Throws std::runtime_error, with the file and the line.
FileSettings read_settings_file(const std::filesystem::path& path) {
  FileSettings settings;
  for (const auto& [key, node] : parse_toml(path)) {
    SettingText& setting = settings[std::string(key.str())];
    setting.origin =
        fmt::format("{}, line {}: {}", path.string(), key.source().begin.line, key.str());
    if (const auto* array = node.as_array()) {
      for (const auto& item : *array) setting.values.push_back(scalar_text(item, setting.origin));
    } else {
      setting.values.push_back(scalar_text(node, setting.origin));
    }
  }
  return settings;
}

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;
constexpr const char* kSettingsGroup = "Settings (also CHIRPGRID_* variables, or keys in --config)";

std::string key_of(const CLI::Option& option) {
  std::string key = option.get_lnames().front();
  std::replace(key.begin(), key.end(), '-', '_');
  return key;
}

std::optional<SettingText> setting_from_variable(const std::string& key) {
  std::string name = "CHIRPGRID_" + key;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return SettingText{{value}, name};
}

// `app` and the subcommands under it: all of them, or those that the user named.
std::vector<CLI::App*> commands_of(CLI::App& app, bool only_named) {
  std::vector<CLI::App*> commands{&app};
  for (size_t i = 0; i < commands.size(); ++i) {
    const auto below = commands[i]->get_subcommands(
        [&](const CLI::App* command) { return !only_named || command->parsed(); });
    commands.insert(commands.end(), below.begin(), below.end());
  }
  return commands;
}

std::vector<CLI::Option*> settings_of(const std::vector<CLI::App*>& commands) {
  std::vector<CLI::Option*> settings;
  for (CLI::App* command : commands) {
    for (CLI::Option* option : command->get_options()) {
      if (option->get_group() == kSettingsGroup) settings.push_back(option);
    }
  }
  return settings;
}

FileSettings read_config(CLI::App& app, const std::string& flag) {
  std::optional<std::filesystem::path> path = default_config_file(app.get_name());
  std::error_code unreachable;
  if (!flag.empty()) {
    path = flag;
  } else if (const auto variable = setting_from_variable("config")) {
    path = variable->values.front();
  } else if (!path || !std::filesystem::exists(*path, unreachable)) {
    return {};
  }
  FileSettings settings = read_settings_file(*path);
  std::set<std::string> known;
  for (const auto* option : settings_of(commands_of(app, false))) known.insert(key_of(*option));
  for (const auto& [key, setting] : settings) {
    if (known.contains(key)) continue;
    throw CLI::ValidationError(setting.origin + " is not a setting of " + app.get_name());
  }
  return settings;
}

// CLI11 can read variables and files itself, but it lets the file win.
void fill_settings(CLI::App& app, const FileSettings& file) {
  const std::vector<CLI::Option*> settings = settings_of(commands_of(app, true));
  std::map<std::string, SettingText> flags;  // A command and its parent may share a setting.
  for (const CLI::Option* option : settings) {
    if (!option->empty()) flags[key_of(*option)] = {option->results(), "the command line"};
  }
  for (CLI::Option* option : settings) {
    if (!option->empty()) continue;
    const std::string key = key_of(*option);
    auto setting = flags.contains(key) ? flags.at(key) : setting_from_variable(key);
    if (!setting && file.contains(key)) setting = file.at(key);
    if (!setting || setting->values.empty()) continue;
    try {
      option->add_result(setting->values)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw CLI::ValidationError(setting->origin, error.what());
    }
  }
}

int parse_and_run(CLI::App& app, int argc, const char* const* argv) {
  const auto complain = [&](const std::exception& error, const char* advice) {
    std::cerr << app.get_name() << ": " << printable(error.what()) << advice << '\n';
  };
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::RuntimeError&) {
    return kExitFailure;
  } catch (const CLI::ParseError& error) {
    complain(error, " (see --help)");
    return kExitUsage;
  } catch (const std::exception& error) {
    complain(error, "");
    return kExitFailure;
  }
}

struct CommonOptions {
  std::string config_file;
  std::string log_level = "info";
};

void add_common_options(CLI::App& app, CommonOptions& common) {
  app.set_version_flag("--version", app.get_name() + " " + version());
  app.add_option("--config", common.config_file,
                 "Settings file (default: ~/.config/chirpgrid/" + app.get_name() + ".toml)")
      ->type_name("FILE");
  const auto generate = [&app](const std::string& kind) {
    std::string text = kind == "man" ? manual_page(app) : shell_completion(app, kind);
    text.pop_back();  // CLI11 ends the last line.
    throw CLI::CallForVersion(text, 0);
  };
  app.add_option_function<std::string>("--generate", generate,
                                       "Print the manual page, or a shell's completions")
      ->check(CLI::IsMember({"man", "bash", "fish", "zsh"}));
  as_setting(app.add_option("--log-level", common.log_level, "How much to log (default: info)"))
      ->check(CLI::IsMember({"trace", "debug", "info", "warn", "error", "off"}));
  for (CLI::App* command : commands_of(app, false)) command->fallthrough();
}

}  // namespace

CLI::Option* as_setting(CLI::Option* option) { return option->group(kSettingsGroup); }

CLI::Option* as_name(CLI::Option* option) {
  return option->transform([](const std::string& name) {
    try {
      return tidy_name(name);
    } catch (const std::invalid_argument& fault) {
      throw CLI::ValidationError(std::string("the text ") + fault.what());
    }
  });
}

CLI::Option* as_code(CLI::Option* option) {
  return option->transform([](const std::string& text) {
    std::string code = trimmed(text);
    if (is_code(code)) return code;
    throw CLI::ValidationError("it holds a space or a strange character: copy it again");
  });
}

std::function<std::string(const std::string&)> accepted_by(
    std::function<void(const std::string&)> parser) {
  return [parser = std::move(parser)](const std::string& text) -> std::string {
    try {
      parser(text);
      return "";
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
  };
}

int run_command_line(CLI::App& app, int argc, const char* const* argv) {
  CommonOptions common;
  add_common_options(app, common);
  app.parse_complete_callback([&] {
    fill_settings(app, read_config(app, common.config_file));
    set_up_logging(common.log_level);
  });

  const int exit_code = parse_and_run(app, argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit_code;
  std::cerr << app.get_name() << ": cannot write to standard output\n";
  return kExitFailure;
}

void read_settings_again(CLI::App& app, int argc, const char* const* argv) {
  CommonOptions common;
  add_common_options(app, common);
  app.parse(argc, argv);
  fill_settings(app, read_config(app, common.config_file));
}

void add_yes_flag(CLI::App& command) {
  command.add_flag("-y,--yes")->description("Do not ask first");
}

void confirm(const CLI::App& command, const std::string& consequence, Unattended unattended) {
  if (command.count("--yes") > 0) return;
  if (!is_terminal(stdin)) {
    if (unattended == Unattended::kGoOn) return;
    throw std::runtime_error(consequence + " It cannot be undone: to go on, add --yes");
  }
  std::cerr << printable(consequence) << " It cannot be undone. Go on? [y/N] " << std::flush;
  std::string line;
  std::getline(std::cin, line);
  const std::string answer = fold_case(trimmed(line));
  if (answer != "y" && answer != "yes") throw std::runtime_error("nothing was changed");
}

}  // namespace chirpgrid
