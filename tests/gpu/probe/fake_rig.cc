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
  // The machine's own OpenCL drivers must not show.
  write_program(
      "gpuclient-probe",
      fmt::format(
          R"(case $OCL_ICD_VENDORS in '{0}'/*) ;; *) export OCL_ICD_VENDORS='{0}' OCL_ICD_FILENAMES= ;; esac
LD_LIBRARY_PATH='{0}' FAKE_DRIVER_STATE='{0}/state' exec '{1}' "$@")",
          here, built_program("gpuclient-probe")));
  for (const char* worker : {"gpuclient-cuda", "gpuclient-opencl"}) {
    write_program(worker, fmt::format(R"(SCRIPTED_WORKER_FOLDER='{}' exec '{}' "$@")", here,
                                      built_program("scripted_worker_for_tests")));
  }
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

void FakeRig::add_opencl_driver(const std::string& name, const FakeOpenCl& state) {
  const std::filesystem::path library = folder_ / (name + ".so");
  copy_file(built_program("fake_opencl_driver_for_tests.so"), library,
            std::filesystem::copy_options::skip_existing);
  std::ostringstream text;
  text << state;
  folder_.write(name + ".so.state", text.str());
  folder_.write("etc/OpenCL/vendors/" + name + ".icd", library.string() + "\n");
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
  return {.probe = folder_ / "gpuclient-probe",
          .worker = folder_ / "gpuclient-cuda",
          .system_root = folder_.path()};
}

std::vector<std::string> FakeRig::gpuclient() {
  const std::filesystem::path original = built_program("gpuclient");
  copy_file(original, folder_ / "gpuclient", std::filesystem::copy_options::skip_existing);
  // In a bundle, the libraries are found from where the original lies.
  return {"/usr/bin/env", "LD_LIBRARY_PATH=" + (original.parent_path() / "../lib").string(),
          folder_ / "gpuclient"};
}

void add_drm_card(TempFolder& root, const FakeDrmCard& card) {
  namespace fs = std::filesystem;
  const std::string folder = "sys/bus/pci/devices/" + card.address + "/";
  root.write(folder + "class", "0x030000\n");
  root.write(folder + "vendor", card.vendor + "\n");
  root.write(folder + "drm/" + card.render_node + "/dev", "226:128\n");
  fs::create_symlink("../../../bus/pci/drivers/" + card.driver, root / folder / "driver");
  permissions(root.write("dev/dri/" + card.render_node, ""), static_cast<fs::perms>(0666));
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
