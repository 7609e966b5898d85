#include <malloc.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "common/files.h"
#include "common/os.h"
#include "common/text.h"

namespace chirpgrid {
namespace {

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// From /proc/PID/status. Some sandboxes' kernels keep no peak.
uint64_t peak_memory_in(const std::string& status) {
  return uint64_t{1024} * std::max(leading_number(first_match(status, "^VmHWM:[ \t]*([0-9]+)")),
                                   leading_number(first_match(status, "^VmRSS:[ \t]*([0-9]+)")));
}

double cpu_seconds_of(const std::filesystem::path& process) {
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

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string operating_system_name() {
  const std::string release = first_match(system_file("/etc/os-release"), "^PRETTY_NAME=\"(.*)\"");
  return release.empty() ? "Linux" : release;
}

uint64_t physical_memory_bytes() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) == 1; }

std::error_code why_folder_is_unwritable(const std::filesystem::path& folder) {
  // With the dot, a file that is no folder is refused as such.
  if (eaccess((folder / ".").c_str(), W_OK | X_OK) == 0) return {};
  return {errno, std::generic_category()};
}

std::tm local_time_of(std::time_t seconds) {
  std::tm local{};
  tzset();  // By itself, localtime_r keeps the zone that it first saw.
  localtime_r(&seconds, &local);
  return local;
}

std::chrono::duration<double> uptime_with_sleep() {
  return std::chrono::duration<double>(seconds_on(CLOCK_BOOTTIME));
}

double thread_cpu_seconds() { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

void lower_priority() {
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, gettid(), std::max(kNiceness, getpriority(PRIO_PROCESS, gettid())));
}

void run_only_when_idle() {
  const sched_param none{};
  sched_setscheduler(0, SCHED_IDLE, &none);
}

void return_free_memory() { malloc_trim(0); }

PollableFlag::PollableFlag()
    : descriptor_(check_call(eventfd(0, EFD_CLOEXEC), "cannot make an eventfd")) {}

void PollableFlag::raise() const { eventfd_write(descriptor_.get(), 1); }

HostUsage read_host_usage(const std::string& program_left_out) {
  HostUsage usage{seconds_on(CLOCK_PROCESS_CPUTIME_ID),
                  peak_memory_in(system_file("/proc/self/status"))};
  const std::string parent_line = "\nPPid:\t" + std::to_string(getpid()) + "\n";
  for (const auto& process : folder_entries("/proc")) {
    const std::string status = system_file(process / "status");
    if (status.find(parent_line) == std::string::npos) continue;
    if (status.starts_with("Name:\t" + program_left_out)) continue;
    usage.cpu_seconds += cpu_seconds_of(process);
    usage.peak_memory_bytes += peak_memory_in(status);
  }
  return usage;
}

void forget_peak_memory() { std::ofstream("/proc/self/clear_refs") << 5; }

}  // namespace chirpgrid
