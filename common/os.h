// What the programs ask of the operating system, apart from files, sockets and child processes.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <string>
#include <system_error>

#include "common/open_file.h"

namespace chirpgrid {

std::string host_name();
// Such as "Debian GNU/Linux 12 (bookworm)".
std::string operating_system_name();
uint64_t physical_memory_bytes();

bool is_terminal(std::FILE* stream);

// Why this user cannot make files in the folder, if not.
std::error_code why_folder_is_unwritable(const std::filesystem::path& folder);

// In the time zone that the system has now.
std::tm local_time_of(std::time_t seconds);
std::chrono::duration<double> uptime_with_sleep();
// Unlike the wall clock, this does not flatter a search when the machine is busy.
double thread_cpu_seconds();

// These hold for the calling thread, and for the threads and processes that it then starts.
void lower_priority();
void run_only_when_idle();

// The allocator would otherwise keep it.
void return_free_memory();

// A flag that one thread raises, and another waits for along with its sockets.
class PollableFlag {
 public:
  PollableFlag();  // Throws std::system_error.

  void raise() const;
  [[nodiscard]] int get() const { return descriptor_.get(); }

 private:
  OwnedDescriptor descriptor_;
};

// What this process and its running children take from the host.
struct HostUsage {
  double cpu_seconds = 0;          // User and system, since each process started.
  uint64_t peak_memory_bytes = 0;  // The sum of each process's own peak.
};
HostUsage read_host_usage(const std::string& program_left_out);
// Where the system allows it.
void forget_peak_memory();

}  // namespace chirpgrid
