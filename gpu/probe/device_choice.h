// From what the user asked for with --device to the devices that will work.

#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/probe/hardware.h"
#include "gpu/searcher.h"

namespace chirpgrid {

inline constexpr std::string_view kCpuDeviceId = "cpu";
inline constexpr size_t kUuidShown = 12;  // Enough of a UUID to tell a rig's cards apart.

struct Device {
  std::string id;  // A GPU's UUID, or kCpuDeviceId.
  std::string name;
  std::string driver;              // For the CPU, its SIMD level.
  std::string compute_capability;  // "9.0". Empty for the CPU.
  uint64_t memory_bytes = 0;
  unsigned threads = 0;                 // 0 for a GPU.
  std::filesystem::path worker{};       // The program that runs a GPU.
  bool hides_other_gpus = false;        // From its worker, as MIG needs.
  std::vector<std::string> analyses{};  // The names of those that it can run.

  [[nodiscard]] bool is_gpu() const { return id != kCpuDeviceId; }
  [[nodiscard]] bool has_analysis(std::string_view analysis) const {
    return std::ranges::count(analyses, analysis) > 0;
  }
  bool operator==(const Device&) const = default;
};

struct DeviceChoice {
  std::vector<Device> devices;  // GPUs first. One that was named twice is here twice.
  std::string reason;           // One line for the user.
  std::string missing;          // Why a GPU that was asked for is not here, if one is not.
};

// `wanted` is a list, separated by commas, of "auto", "gpu", "cpu" and UUIDs, which may be cut
// short. Case does not matter. Throws std::invalid_argument for anything else.
std::vector<std::string> parse_device_list(std::string_view wanted);

// With `threads` 0, the CPU gets every core that this process may use, less one for each GPU.
Device cpu_device(const CpuInfo& cpu, unsigned threads, unsigned gpus_beside = 0);
Device gpu_device(const GpuInfo& gpu, const Hardware& hardware);

// "auto" is every usable GPU, or the CPU if there is none.
DeviceChoice choose_devices(std::string_view wanted, unsigned threads, const Hardware& hardware);

// It asks the driver, unless only the CPU is wanted.
Hardware probe_for(std::string_view wanted, const ProbePrograms& programs = {},
                   const std::stop_token& stop = {});

// These two throw DeviceError if a wanted GPU is missing. The second probes.
DeviceChoice require_devices(std::string_view wanted, unsigned threads, const Hardware& hardware);
DeviceChoice choose_devices(std::string_view wanted, unsigned threads);

WorkerCommand worker_command(const Device& gpu);
// Throws DeviceError.
std::unique_ptr<Searcher> open_searcher(const Device& device);

struct OpenDevice {
  Device device;
  std::unique_ptr<Searcher> searcher;
  std::string reason;
};

// Opens the first chosen device that starts. If no GPU does, "auto" gets the CPU.
// Throws DeviceError.
OpenDevice open_first_device(std::string_view wanted, unsigned threads);

}  // namespace chirpgrid
