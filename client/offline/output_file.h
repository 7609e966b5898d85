#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace chirpgrid {

// Throws unless the file can be written and is none of the inputs. It is for finding that out
// before a long search, rather than after it.
void check_output_file(const std::string& file, const std::vector<std::filesystem::path>& inputs);

}  // namespace chirpgrid
