// HTTP copies of the data folder's samples/, which take sample traffic off the server.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace chirpgrid::server {

// Each comes back ending in a slash. Throws std::invalid_argument.
std::vector<std::string> checked_mirrors(std::vector<std::string> urls);

// Where the mirrors have this file. Each `turn` puts another first, which spreads the load.
std::vector<std::string> mirror_urls(const std::vector<std::string>& mirrors,
                                     const std::string& samples_sha256, uint64_t turn);

}  // namespace chirpgrid::server
