#include "client/offline/host_usage.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "gpu/probe/hardware.h"

namespace chirpgrid {
namespace {

// The first value on each line of /proc/PID/status. Empty for a process that has ended.
std::map<std::string, std::string> process_status(const std::filesystem::path& process) {
  std::map<std::string, std::string> status;
  std::ifstream file(process / "status");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    if (std::string key; words >> key) words >> status[key];
  }
  return status;
}

// Some sandboxes' kernels keep no peak.
uint64_t peak_memory_bytes(std::map<std::string, std::string>& status) {
  return 1024 * std::max(std::stoull("0" + status["VmHWM:"]), std::stoull("0" + status["VmRSS:"]));
}

double cpu_seconds(const std::filesystem::path& process) {
  constexpr int kFieldsBeforeUserTime = 13;
  std::ifstream file(process / "stat");
  std::string skipped;
  for (int field = 0; field < kFieldsBeforeUserTime; ++field) file >> skipped;
  double user_ticks = 0;
  double system_ticks = 0;
  file >> user_ticks >> system_ticks;
  return (user_ticks + system_ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

HostUsage read_host_usage() {
  auto own_status = process_status("/proc/self");
  HostUsage usage{static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
                  peak_memory_bytes(own_status)};
  const std::string worker_name = ProbePrograms().worker.filename();
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    auto status = process_status(process);
    if (status["PPid:"] != own_status["Pid:"] || !status["Name:"].starts_with(worker_name))
      continue;
    usage.cpu_seconds += cpu_seconds(process);
    usage.peak_memory_bytes += peak_memory_bytes(status);
  }
  return usage;
}

void reset_peak_memory() { std::ofstream("/proc/self/clear_refs") << 5; }

}  // namespace chirpgrid
