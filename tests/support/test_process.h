#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/temp_folder.h"

namespace chirpgrid {

struct ProcessResult {
  int exit_code = 0;  // 128 plus the signal's number, if one ended the process.
  std::string out;
  std::string err;
};

// A program that runs beside the test, and is killed with this object or with the test. It has
// XDG folders of its own, and none of the user's CHIRPGRID_* variables.
class TestProcess {
 public:
  static constexpr std::chrono::seconds kPatience{TEST_TIMEOUT_S / 2};

  // `environment` holds further variables, as "NAME=value".
  explicit TestProcess(std::vector<std::string> command, std::vector<std::string> environment = {});
  TestProcess(const TestProcess&) = delete;
  TestProcess& operator=(const TestProcess&) = delete;
  ~TestProcess();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number);
  bool running();

  // What it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  // Returns the first whole line of standard error that holds `text`. Throws if the program ends
  // or the time runs out first.
  std::string wait_for_log(std::string_view text, std::chrono::seconds timeout = kPatience);

  // Throws if the time runs out.
  ProcessResult wait(std::chrono::seconds timeout = kPatience);

 private:
  TempFolder folder_;
  pid_t pid_ = -1;
  std::optional<int> exit_code_;
};

ProcessResult run_process(std::vector<std::string> command,
                          std::vector<std::string> environment = {});

// The path of one of our programs, which lie beside the tests.
std::string built_program(const std::string& name);

}  // namespace chirpgrid
