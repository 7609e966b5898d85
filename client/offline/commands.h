// The commands of gpuclient that need no server.

#pragma once

#include <string>

namespace CLI {
class App;
}

namespace chirpgrid {

void add_device_flags(CLI::App& command, std::string& device, unsigned& threads);

// analyze and bench.
void add_offline_commands(CLI::App& app);

}  // namespace chirpgrid
