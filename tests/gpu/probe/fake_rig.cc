#include "tests/gpu/probe/fake_rig.h"

#include <fmt/core.h>

#include <sstream>
#include <thread>

#include "common/files.h"
#include "common/text.h"
#include "tests/support/test_process.h"

namespace chirpgrid {

FakeRig::FakeRig(const FakeState& state) {
  for (const char* library : {"libcuda.so.1", "libnvidia-ml.so.1"}) {
    std::filesystem::create_symlink(built_program("fake_driver_for_tests.so"), folder_ / library);
  }
  const std::string here = folder_.path();
  write_program(
      "gpuclient-probe",
      fmt::format(R"(LD_LIBRARY_PATH='{0}' FAKE_DRIVER_STATE='{0}/state' exec '{1}' "$@")", here,
                  built_program("gpuclient-probe")));
  write_program("gpuclient-cuda", fmt::format(R"(SCRIPTED_WORKER_FOLDER='{}' exec '{}' "$@")", here,
                                              built_program("scripted_worker_for_tests")));
  set(state);
}

void FakeRig::write_program(const std::string& name, const std::string& shell_commands) {
  permissions(folder_.write(name, "#!/bin/sh\n" + shell_commands + "\n"),
              std::filesystem::perms::owner_all);
}

void FakeRig::set(const FakeState& state) {
  std::ostringstream text;
  text << state;
  rename(folder_.write("next", text.str()), folder_ / "state");
}

void FakeRig::script(const FakeGpu& gpu, const std::string& word) {
  rename(folder_.write("next", word), folder_ / (gpu.uuid() + ".script"));
}

std::vector<int> FakeRig::pids(const FakeGpu& gpu, const std::string& event) const {
  std::istringstream events(system_file(folder_ / (gpu.uuid() + ".events")));
  std::vector<int> pids;
  std::string word;
  for (int pid = 0; events >> word >> pid;) {
    if (word == event) pids.push_back(pid);
  }
  return pids;
}

int FakeRig::last_probe_pid() const { return leading_number(system_file(folder_ / "state.pid")); }

ProbePrograms FakeRig::programs() const {
  return {.probe = folder_ / "gpuclient-probe", .worker = folder_ / "gpuclient-cuda"};
}

std::vector<std::string> FakeRig::gpuclient() {
  const std::filesystem::path original = built_program("gpuclient");
  copy_file(original, folder_ / "gpuclient", std::filesystem::copy_options::skip_existing);
  // In a bundle, the libraries are found from where the original lies.
  return {"/usr/bin/env", "LD_LIBRARY_PATH=" + (original.parent_path() / "../lib").string(),
          folder_ / "gpuclient"};
}

bool is_alive(int pid) {
  const std::string state =
      first_match(system_file(fmt::format("/proc/{}/status", pid)), "^State:[ \t]*(.)");
  return !state.empty() && state != "Z";
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace chirpgrid
