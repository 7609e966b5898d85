// Manual pages and shell completions, made from a program's own options so that they stay true.

#pragma once

#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace chirpgrid {

std::string manual_page(const CLI::App& program);

// `shell` is bash, fish or zsh.
std::string shell_completion(const CLI::App& program, const std::string& shell);

}  // namespace chirpgrid
