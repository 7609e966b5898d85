#include "common/cli/confirmation.h"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <stdexcept>

#include "common/text.h"

namespace chirpgrid {

void add_yes_flag(CLI::App& command) {
  command.add_flag("-y,--yes")->description("Do not ask first");
}

void confirm(const CLI::App& command, const std::string& consequence, Unattended unattended) {
  if (command.count("--yes") > 0) return;
  if (isatty(STDIN_FILENO) == 0) {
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
