#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "gpu/probe/hardware.h"
#include "tests/gpu/probe/fake_state.h"
#include "tests/support/temp_folder.h"

namespace chirpgrid {

// A folder with the real probe on made-up drivers, and a scripted worker as gpuclient-cuda and
// gpuclient-opencl.
class FakeRig {
 public:
  explicit FakeRig(const FakeState& state = {});

  void set(const FakeState& state);
  // One of the same name is replaced.
  void add_opencl_driver(const std::string& name, const FakeOpenCl& state);
  // It stands for the root of the file system.
  TempFolder& system() { return folder_; }
  // See scripted_worker.cc for the words.
  void script(const FakeGpu& gpu, const std::string& word);
  // The workers of this card that have noted the event: "start", "resume" or "stall".
  [[nodiscard]] std::vector<int> pids(const FakeGpu& gpu, const std::string& event) const;
  [[nodiscard]] int last_probe_pid() const;

  [[nodiscard]] ProbePrograms programs() const;
  void write_program(const std::string& name, const std::string& shell_commands);
  // The command that runs a copy of gpuclient in this folder.
  std::vector<std::string> gpuclient();

 private:
  TempFolder folder_;
};

struct FakeDrmCard {
  std::string address;
  std::string vendor = "0x1002";
  std::string driver = "amdgpu";
  std::string render_node = "renderD128";
};

// Puts a card in /sys, and its render node, open to all, in /dev.
void add_drm_card(TempFolder& root, const FakeDrmCard& card);

bool is_alive(int pid);

// Whether the condition came true within a time that even a loaded machine needs no more than.
bool eventually(const std::function<bool()>& condition,
                std::chrono::seconds patience = std::chrono::seconds(90));

}  // namespace chirpgrid
