#include "client/offline/output_file.h"

#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

namespace chirpgrid {

void check_output_file(const std::string& file, const std::vector<std::filesystem::path>& inputs) {
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path() / ".";
  std::error_code absent;
  int error = std::filesystem::is_directory(file, absent) ? EISDIR : 0;
  if (access(folder.c_str(), W_OK) != 0 || (access(file.c_str(), F_OK) != 0 && errno != ENOENT)) {
    error = errno;
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + file);
  for (const std::filesystem::path& input : inputs) {
    if (!std::filesystem::equivalent(input, file, absent)) continue;
    throw std::runtime_error(file + " is the input itself: choose another output");
  }
}

}  // namespace chirpgrid
