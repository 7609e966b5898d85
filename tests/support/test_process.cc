#include "tests/support/test_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include "common/environment.h"
#include "common/files.h"

namespace chirpgrid {
namespace {

constexpr size_t kMaxOutputBytes = 1 << 28;
constexpr std::chrono::milliseconds kPollInterval{5};

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Adds the variable unless `environment` has one of its name.
void add_default(std::vector<std::string>& environment, const std::string& variable) {
  const std::string name = variable.substr(0, variable.find('=') + 1);
  for (const std::string& present : environment) {
    if (present.starts_with(name)) return;
  }
  environment.push_back(variable);
}

void redirect(int descriptor, const char* path, int flags) {
  if (dup2(open(path, flags | O_CLOEXEC), descriptor) < 0) _exit(126);
}

}  // namespace

TestProcess::TestProcess(std::vector<std::string> command, std::vector<std::string> environment) {
  add_default(environment, "XDG_DATA_HOME=" + (folder_ / "data").string());
  add_default(environment, "XDG_CONFIG_HOME=" + (folder_ / "config").string());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("CHIRPGRID_")) add_default(environment, *entry);
  }
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);
  const std::string out_file = folder_.write("out", "");
  const std::string err_file = folder_.write("err", "");

  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
  redirect(STDOUT_FILENO, out_file.c_str(), O_WRONLY);
  redirect(STDERR_FILENO, err_file.c_str(), O_WRONLY);
  execvpe(arguments.front(), arguments.data(), variables.data());
  _exit(127);
}

TestProcess::~TestProcess() {
  if (exit_code_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void TestProcess::signal(int number) {
  if (running()) kill(pid_, number);
}

bool TestProcess::running() {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_code_;
}

std::string TestProcess::out() const { return read_file(folder_ / "out", kMaxOutputBytes); }
std::string TestProcess::err() const { return read_file(folder_ / "err", kMaxOutputBytes); }

std::string TestProcess::wait_for_log(std::string_view text, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (true) {
    const bool last_look = !running() || std::chrono::steady_clock::now() > deadline;
    std::istringstream log(err());
    for (std::string line; std::getline(log, line) && !log.eof();) {
      if (line.find(text) != std::string::npos) return line;
    }
    if (last_look) throw std::runtime_error("no \"" + std::string(text) + "\" in:\n" + log.str());
    std::this_thread::sleep_for(kPollInterval);
  }
}

ProcessResult TestProcess::wait(std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (running()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("the program did not end. Its log:\n" + err());
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return {exit_code_.value(), out(), err()};
}

ProcessResult run_process(std::vector<std::string> command, std::vector<std::string> environment) {
  return TestProcess(std::move(command), std::move(environment)).wait();
}

std::string built_program(const std::string& name) { return program_folder() / name; }

}  // namespace chirpgrid
