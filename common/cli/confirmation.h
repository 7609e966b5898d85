// Asking before a command does what cannot be undone.

#pragma once

#include <cstdint>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace chirpgrid {

// What to do when standard input is no terminal, so that nobody can be asked.
enum class Unattended : uint8_t {
  kGoOn,    // The loss can be made good by work.
  kRefuse,  // Nothing can bring it back.
};

// Adds --yes, which answers for the user.
void add_yes_flag(CLI::App& command);

// `consequence` is a sentence. Throws std::runtime_error unless the command may go on.
void confirm(const CLI::App& command, const std::string& consequence, Unattended unattended);

}  // namespace chirpgrid
