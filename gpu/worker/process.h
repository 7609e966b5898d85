#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "common/open_file.h"

namespace chirpgrid {

// Throws std::system_error, which begins with `purpose`.
std::pair<OwnedDescriptor, OwnedDescriptor> open_socket_pair(const std::string& purpose);

// A child whose standard input and output are one socket, so that writing to a dead one raises no
// SIGPIPE. It has a process group of its own, so a terminal's Ctrl-C reaches only its parent.
class Process {
 public:
  // It has our environment, but for `variables`, which are like "NAME=value". It also has
  // the `inherited` descriptors, under the same numbers.
  // Throws std::system_error.
  Process(const std::filesystem::path& program, std::vector<std::string> arguments,
          std::vector<std::string> variables = {}, const std::vector<int>& inherited = {});
  // Kills the child. It does not wait for one that is stuck in a driver.
  ~Process();

  [[nodiscard]] int socket() const { return socket_.get(); }
  // The last line that it wrote to standard error, such as the loader's word of a missing library.
  [[nodiscard]] std::string last_error_line() const;

 private:
  pid_t pid_ = 0;
  OwnedDescriptor socket_{-1};
  OwnedDescriptor error_file_;
};

// A program that we talk to in lines of text, and kill if it does not answer.

class LineProcess : public Process {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  using Process::Process;

  // A child that has gone shows in the next read.
  void write_line(const std::string& line) const;

  // Nothing at the end of the output, past the deadline, or on a request to stop.
  std::optional<std::string> read_line(Deadline deadline, const std::stop_token& stop = {});

  [[nodiscard]] bool output_ended() const { return output_ended_; }

 private:
  std::string unread_;
  bool output_ended_ = false;
};

}  // namespace chirpgrid
