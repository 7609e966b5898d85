// From what the user asked for with --device to the devices that will work.

#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/probe/hardware.h"
#include "gpu/searcher.h"

namespace chirpgrid {

inline constexpr std::string_view kCpuDeviceId = "cpu";
inline constexpr size_t kUuidShown = 12;  // Enough of a UUID to tell a rig's cards apart.

struct Device {
  // An integrated GPU shares the processor's memory, power and cooling.
  enum class Type : uint8_t { kCard, kIntegrated, kProcessor };

  std::string id;  // A CUDA GPU's UUID, an OpenCL device's id, or kCpuDeviceId.
  std::string name;
  std::string driver;              // For the CPU, its SIMD level.
  std::string compute_capability;  // "9.0". Only for CUDA.
  uint64_t memory_bytes = 0;
  unsigned threads = 0;                 // 0 for a GPU.
  std::filesystem::path worker{};       // The program that runs a GPU.
  bool hides_other_gpus = false;        // From its worker, as MIG needs.
  std::vector<std::string> analyses{};  // The names of those that it can run.
  std::string vendor{};
  Type type = Type::kCard;
  std::vector<std::string> worker_variables{};
  std::string nvml_uuid{};    // Its sensors are read through NVML if it has one,
  std::string pci_address{};  // and otherwise from sysfs.

  // Whether a worker runs it. So a processor that is used through OpenCL counts.
  [[nodiscard]] bool is_gpu() const { return id != kCpuDeviceId; }
  [[nodiscard]] bool is_processor() const { return !is_gpu() || type == Type::kProcessor; }
  [[nodiscard]] bool is_card() const { return is_gpu() && type == Type::kCard; }
  [[nodiscard]] bool uses_opencl() const { return id.starts_with(opencl::kIdPrefix); }
  [[nodiscard]] const char* back_end() const {
    return uses_opencl() ? "opencl" : is_gpu() ? "cuda" : "cpu";
  }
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

// `wanted` is a list, separated by commas, of "auto", "gpu", "opencl", "cpu" and UUIDs, which may
// be cut short. Case does not matter. Throws std::invalid_argument for anything else.
std::vector<std::string> parse_device_list(std::string_view wanted);
bool is_device_keyword(std::string_view word);

// With `threads` 0, the CPU gets every core that this process may use, less one for each GPU.
Device cpu_device(const CpuInfo& cpu, unsigned threads, unsigned gpus_beside = 0);
Device gpu_device(const GpuInfo& gpu, const Hardware& hardware);
Device opencl_device(const OpenClDevice& device, const Hardware& hardware);
// The same card through OpenCL, if it is one of CUDA's and that is possible.
std::optional<Device> opencl_stand_in(const Device& gpu, const Hardware& hardware);

// "gpu" is every usable GPU once: through CUDA where that works, and otherwise through OpenCL.
// "auto" adds the CPU if none of them is a card. "opencl" is every usable OpenCL device.
DeviceChoice choose_devices(std::string_view wanted, unsigned threads, const Hardware& hardware);

// It asks only those drivers that the wanted devices may need.
Hardware probe_for(std::string_view wanted, const ProbePrograms& programs = {},
                   const std::stop_token& stop = {});

// These two are for a single job, whose last unit a slow device would hold up. So beside a card,
// integrated GPUs are left out unless they are named. They throw DeviceError if a wanted GPU is
// missing. The second probes.
DeviceChoice require_devices(std::string_view wanted, unsigned threads, const Hardware& hardware);
DeviceChoice choose_devices(std::string_view wanted, unsigned threads);

// By the devices' ids.
SensorsByUuid read_sensors_of(const std::vector<Device>& devices, SensorReader& reader,
                              bool with_processes = false, const std::stop_token& stop = {});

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
