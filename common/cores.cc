#include "common/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <thread>

namespace chirpgrid {
namespace {

std::filesystem::path own_cgroup(const std::filesystem::path& root) {
  constexpr std::string_view kUnified = "0::/";
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with(kUnified)) return line.substr(kUnified.size());
  }
  return {};
}

}  // namespace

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
