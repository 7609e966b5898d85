// AMD's and Intel's cards, as the kernel's amdgpu, i915 and xe drivers show them in /sys and /proc.
// Reading a hung card may block, so only gpuclient-probe reads the sensors.

#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/probe/hardware.h"

namespace chirpgrid {

struct PciCard {
  std::string address;
  std::string vendor;  // "NVIDIA", "AMD" or "Intel".
  unsigned device_id = 0;
  std::string driver;       // The kernel's, if one holds the card.
  std::string render_node;  // Such as "renderD128", if the driver made one.
  bool integrated = false;

  [[nodiscard]] bool is_nvidia() const { return vendor == "NVIDIA"; }
  [[nodiscard]] bool is_before_turing() const { return is_nvidia() && device_id < 0x1e00; }
};

// The last part of what a symbolic link points to. Empty if it is no link.
std::string link_name(const std::filesystem::path& link);

// `root` is where /proc and /sys are looked for, here and below.
std::vector<PciCard> read_pci_cards(const std::filesystem::path& root);

// Some of the figures are counters, whose rates appear from the second reading on.
class DrmSensors {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit DrmSensors(std::filesystem::path root) : root_(std::move(root)) {}

  // By PCI address.
  SensorsByUuid read(const SensorRequest& request, Time now);

 private:
  struct Count {
    double value = 0;
    double clock = 0;
  };

  GpuSensors read_card(const std::string& address, double now_s);
  void add_processes(SensorsByUuid& cards, double now_s);
  void add_client(int pid, const std::string& fdinfo, double now_s, SensorsByUuid& cards);
  std::optional<double> rate(const std::string& counter, std::optional<double> value, double clock);

  std::filesystem::path root_;
  std::map<std::string, Count> counts_;
  std::map<std::string, Count> earlier_counts_;
};

}  // namespace chirpgrid
