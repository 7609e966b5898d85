#include "gpu/opencl/kernel_source.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <sstream>

namespace chirpgrid::opencl {
namespace {

struct EmbeddedFile {
  std::string_view hash;
  std::string_view text;
};

// The #line marks let a compiler's messages name the true file.
void append_source(const std::string& path, std::set<std::string>& included, std::string& source) {
  static const std::map<std::string_view, EmbeddedFile> files{
#include "kernel_sources.inc"
  };
  constexpr std::string_view kInclude = "#include \"";
  if (!included.insert(path).second) return;
  source += fmt::format("#line 1 \"{}\"\n", path);
  std::istringstream lines{std::string(files.at(path).text)};
  std::string line;
  for (int next = 2; std::getline(lines, line); ++next) {
    if (path.ends_with(".cl") && line.starts_with(kInclude)) {
      append_source(line.substr(kInclude.size(), line.rfind('"') - kInclude.size()), included,
                    source);
      line = fmt::format("#line {} \"{}\"", next, path);
    }
    source += line + '\n';
  }
}

}  // namespace

std::string kernel_source(std::string_view path) {
  std::set<std::string> included;
  std::string source;
  append_source(std::string(path), included, source);
  return source;
}

}  // namespace chirpgrid::opencl
