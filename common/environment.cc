#include "common/environment.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <thread>

namespace chirpgrid {
namespace {

// The specification says to ignore a path that is empty or relative.
std::optional<std::filesystem::path> absolute_path_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || !std::filesystem::path(value).is_absolute()) return std::nullopt;
  return value;
}

std::optional<std::filesystem::path> xdg_folder(const char* variable, const char* under_home) {
  if (const auto chosen = absolute_path_in(variable)) return *chosen / "chirpgrid";
  if (const auto home = absolute_path_in("HOME")) return *home / under_home / "chirpgrid";
  return std::nullopt;
}

std::filesystem::path own_cgroup(const std::filesystem::path& root) {
  constexpr std::string_view kUnified = "0::/";
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(kUnified)) return line.substr(kUnified.size());
  }
  return {};
}

}  // namespace

std::filesystem::path default_data_dir(const std::string& program) {
  const auto folder = xdg_folder("XDG_DATA_HOME", ".local/share");
  if (!folder) throw std::runtime_error("HOME is not set: name a data folder with --data-dir");
  return *folder / program;
}

std::optional<std::filesystem::path> default_config_file(const std::string& program) {
  const auto folder = xdg_folder("XDG_CONFIG_HOME", ".config");
  if (!folder) return std::nullopt;
  return *folder / (program + ".toml");
}

std::optional<std::filesystem::path> default_cache_dir() {
  return xdg_folder("XDG_CACHE_HOME", ".cache");
}

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

unsigned usable_cores(const std::filesystem::path& root) {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  unsigned cores = known ? CPU_COUNT(&allowed) : std::thread::hardware_concurrency();
  // A container or a systemd unit may be held to fewer cores than it can see.
  for (std::filesystem::path group = own_cgroup(root);; group = group.parent_path()) {
    std::ifstream limit(root / "sys/fs/cgroup" / group / "cpu.max");
    double quota = 0;
    double period = 0;
    if (limit >> quota >> period) {
      cores = std::min(cores, static_cast<unsigned>(std::ceil(quota / period)));
    }
    if (!group.has_relative_path()) return std::max(cores, 1U);
  }
}

}  // namespace chirpgrid
