// What the command lines of gpuserver and gpuclient have in common.

#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace chirpgrid {

// Makes an option a setting. Where the flag --data-dir is not given, the variable
// CHIRPGRID_DATA_DIR stands in for it, and then the key data_dir of the TOML file.
CLI::Option* as_setting(CLI::Option* option);

// The option's value goes through tidy_name, and one that cannot is wrong usage.
CLI::Option* as_name(CLI::Option* option);

// The option's value is a key or a code. It is trimmed, and must then be printable ASCII.
CLI::Option* as_code(CLI::Option* option);

// A check for an option, which turns the parser's std::invalid_argument into a usage error.
std::function<std::string(const std::string&)> accepted_by(
    std::function<void(const std::string&)> parser);

// Adds --version, --config, --generate and --log-level; lets each subcommand take its parents'
// options; parses; fills in the settings; sets up logging; and runs the CLI11 callbacks. `app`
// needs a name.
//
// Returns the exit code. A callback that throws CLI::ValidationError gives 2, as all wrong usage
// does. One that throws CLI::RuntimeError gives 1 in silence, and any other exception gives 1 and
// a line on standard error. Output that cannot be written gives 1 too.
int run_command_line(CLI::App& app, int argc, const char* const* argv);

// For a reload while the program runs: parses into an `app` that is built like the first one and
// has no callbacks. It leaves the logging alone, and throws what run_command_line would print.
void read_settings_again(CLI::App& app, int argc, const char* const* argv);

// Asking before a command does what cannot be undone.

// What to do when standard input is no terminal, so that nobody can be asked.
enum class Unattended : uint8_t {
  kGoOn,    // The loss can be made good by work.
  kRefuse,  // Nothing can bring it back.
};

// Adds --yes, which answers for the user.
void add_yes_flag(CLI::App& command);

// `consequence` is a sentence. Throws std::runtime_error unless the command may go on.
void confirm(const CLI::App& command, const std::string& consequence, Unattended unattended);

// Manual pages and shell completions, made from a program's own options so that they stay true.

std::string manual_page(const CLI::App& program);

// `shell` is bash, fish or zsh.
std::string shell_completion(const CLI::App& program, const std::string& shell);

}  // namespace chirpgrid
