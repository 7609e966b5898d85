#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}  // namespace CLI

namespace chirpgrid {

void add_search_command(CLI::App& app);

}  // namespace chirpgrid
