#pragma once

#include <filesystem>

namespace chirpgrid {

// How many threads this process can run at once, under its affinity and its cgroups' quotas.
// `root` holds proc/ and sys/.
unsigned usable_cores(const std::filesystem::path& root = "/");

}  // namespace chirpgrid
