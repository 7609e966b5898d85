#include <hwy/targets.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <thread>

#include "common/cores.h"
#include "common/files.h"
#include "common/text.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {
namespace {

unsigned count_cores(const std::filesystem::path& root) {
  std::set<std::string> cores;
  for (const auto& cpu : folder_entries(root / "sys/devices/system/cpu", "cpu")) {
    cores.insert(system_file(cpu / "topology/thread_siblings_list"));
  }
  cores.erase("");
  return static_cast<unsigned>(cores.size());
}

std::string simd_level() {
  const auto targets = hwy::SupportedTargets();
  const std::string best = hwy::TargetName(targets & -targets);  // Lower bits are better.
  return best.starts_with("AVX3") ? "AVX-512" : best;
}

}  // namespace

CpuInfo probe_cpu(const std::filesystem::path& root) {
  CpuInfo cpu;
  cpu.name = first_match(system_file(root / "proc/cpuinfo"), "^model name[ \t]*: *(.*[^ ]) *$");
  if (cpu.name.empty() || cpu.name == "unknown") cpu.name = "CPU";
  cpu.threads = std::max(std::thread::hardware_concurrency(), 1U);
  cpu.cores = count_cores(root);
  if (cpu.cores == 0) cpu.cores = cpu.threads;
  cpu.usable_threads = usable_cores(root);
  cpu.simd = simd_level();
  cpu.memory_bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return cpu;
}

}  // namespace chirpgrid
