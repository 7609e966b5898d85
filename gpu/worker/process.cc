#include "gpu/worker/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <string_view>
#include <system_error>
#include <thread>

namespace chirpgrid {
namespace {

// It points into `variables`.
std::vector<char*> environment_with(std::vector<std::string>& variables) {
  std::vector<char*> entries(variables.size());
  std::ranges::transform(variables, entries.begin(), [](std::string& text) { return text.data(); });
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto replaces = [&](const std::string& variable) {
      return std::string_view(*entry).starts_with(variable.substr(0, variable.find('=') + 1));
    };
    if (std::ranges::none_of(variables, replaces)) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

// Returns an errno value.
int spawn(pid_t& pid, std::vector<std::string> words, std::vector<std::string> variables,
          int socket, int error_file, const std::vector<int>& inherited) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, error_file, STDERR_FILENO);
  // Duplicating one onto itself keeps it open across the exec.
  for (const int kept : inherited) posix_spawn_file_actions_adddup2(&actions, kept, kept);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  const int error = posix_spawn(&pid, argv[0], &actions, &attributes, argv.data(),
                                environment_with(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

std::pair<OwnedDescriptor, OwnedDescriptor> open_socket_pair(const std::string& purpose) {
  std::array<int, 2> ends{};
  check_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), purpose);
  // A unit's samples then pass with fewer waits. The system may grant less.
  constexpr int kBufferBytes = 4 << 20;
  setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof kBufferBytes);
  return {OwnedDescriptor(ends[0]), OwnedDescriptor(ends[1])};
}

Process::Process(const std::filesystem::path& program, std::vector<std::string> arguments,
                 std::vector<std::string> variables, const std::vector<int>& inherited)
    : error_file_(memfd_create("child-stderr", MFD_CLOEXEC)) {
  arguments.insert(arguments.begin(), program.string());
  const std::string purpose = "cannot start " + program.string();
  check_call(error_file_.get(), purpose);
  auto [own_end, childs_end] = open_socket_pair(purpose);
  socket_ = std::move(own_end);
  const int error = spawn(pid_, std::move(arguments), std::move(variables), childs_end.get(),
                          error_file_.get(), inherited);
  if (error != 0) throw std::system_error(error, std::generic_category(), purpose);
}

Process::~Process() {
  kill(pid_, SIGKILL);
  std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
}

std::string Process::last_error_line() const {
  constexpr off_t kTailBytes = 1000;
  struct stat status {};
  fstat(error_file_.get(), &status);
  std::string tail(kTailBytes, '\0');
  const ssize_t size = pread(error_file_.get(), tail.data(), tail.size(),
                             std::max<off_t>(status.st_size - kTailBytes, 0));
  tail.resize(std::max<ssize_t>(size, 0));
  tail.erase(tail.find_last_not_of('\n') + 1);
  return tail.substr(tail.rfind('\n') + 1);
}

void LineProcess::write_line(const std::string& line) const {
  const std::string text = line + '\n';
  send(socket(), text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<std::string> LineProcess::read_line(Deadline deadline, const std::stop_token& stop) {
  constexpr int kStopCheckMs = 200;
  while (unread_.find('\n') == std::string::npos) {
    if (output_ended_ || stop.stop_requested()) return std::nullopt;
    pollfd readable{.fd = socket(), .events = POLLIN, .revents = 0};
    if (poll(&readable, 1, kStopCheckMs) <= 0) {
      if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
      continue;
    }
    std::array<char, 4096> buffer{};
    const ssize_t size = read(socket(), buffer.data(), buffer.size());
    output_ended_ = size <= 0;
    if (size > 0) unread_.append(buffer.data(), static_cast<size_t>(size));
    if (output_ended_ && !unread_.empty()) unread_ += '\n';
  }
  const size_t end = unread_.find('\n');
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace chirpgrid
