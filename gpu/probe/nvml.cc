#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <limits>

#include "common/text.h"
#include "gpu/probe/driver_libraries.h"

namespace chirpgrid {
namespace {

// These mirror NVIDIA's nvml.h, which a build does not need.
constexpr int kNvmlNotFound = 6;
constexpr int kNvmlTemperatureGpu = 0;
constexpr int kNvmlClockSm = 1;
constexpr int kNvmlClockMemory = 2;
constexpr unsigned kNvmlMigEnabled = 1;
constexpr unsigned kNvmlTextSize = 96;

struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlUtilization {
  unsigned gpu, memory;
};
struct NvmlPciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};
struct NvmlProcess {
  unsigned pid;
  uint64_t memory_bytes;
  unsigned gpu_instance, compute_instance;
};
struct NvmlProcessSample {
  unsigned pid;
  uint64_t time_us;
  unsigned sm_percent, memory_percent, encoder_percent, decoder_percent;
};

constexpr unsigned kMaxGpuProcesses = 1024;

// The drivers from 535.43 to 535.86 add a field to each record, under the same functions' names.
// 535.98 took it out again.
size_t process_record_bytes(const std::string& driver_version) {
  const int release = leading_number(first_match(driver_version, "^535\\.([0-9]+)"));
  return sizeof(NvmlProcess) + (release >= 43 && release < 98 ? sizeof(uint64_t) : 0);
}

}  // namespace

Nvml::Nvml() : status_(library_.call("nvmlInit_v2")) {
  unsigned count = 0;
  if (status_ != 0 || library_.call("nvmlDeviceGetCount_v2", &count) != 0) return;
  for (unsigned index = 0; index < count; ++index) {
    Handle card = nullptr;
    if (library_.call("nvmlDeviceGetHandleByIndex_v2", index, &card) != 0) continue;
    const std::vector<Handle> slices = mig_slices_of(card);
    for (Handle slice : slices) gpus_.push_back({slice, card});
    if (slices.empty()) gpus_.push_back({card, card});
  }
}

std::vector<Nvml::Handle> Nvml::mig_slices_of(Handle card) const {
  unsigned mode = 0;
  unsigned pending_mode = 0;
  unsigned places = 0;
  library_.call("nvmlDeviceGetMigMode", card, &mode, &pending_mode);
  if (mode == kNvmlMigEnabled) library_.call("nvmlDeviceGetMaxMigDeviceCount", card, &places);
  std::vector<Handle> slices;
  for (unsigned place = 0; place < places; ++place) {
    Handle slice = nullptr;
    if (library_.call("nvmlDeviceGetMigDeviceHandleByIndex", card, place, &slice) == 0) {
      slices.push_back(slice);
    }
  }
  return slices;
}

std::string Nvml::driver_version() const {
  std::array<char, kNvmlTextSize> version{};
  if (status_ == 0) library_.call("nvmlSystemGetDriverVersion", version.data(), kNvmlTextSize);
  return version.data();
}

std::string Nvml::text(const char* function, Handle gpu) const {
  std::array<char, kNvmlTextSize> value{};
  return library_.call(function, gpu, value.data(), kNvmlTextSize) == 0 ? value.data() : "";
}

std::vector<GpuInfo> Nvml::gpus() const {
  std::vector<GpuInfo> gpus;
  for (const auto& [handle, card] : gpus_) {
    GpuInfo& gpu = gpus.emplace_back();
    gpu.uuid = text("nvmlDeviceGetUUID", handle);
    gpu.name = text("nvmlDeviceGetName", handle);
    if (NvmlPciInfo pci{}; library_.call("nvmlDeviceGetPciInfo_v3", card, &pci) == 0) {
      gpu.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
    }
    int major = 0;
    int minor = 0;
    library_.call("nvmlDeviceGetCudaComputeCapability", card, &major, &minor);
    gpu.architecture = major * 10 + minor;
    if (NvmlMemory memory{}; library_.call("nvmlDeviceGetMemoryInfo", handle, &memory) == 0) {
      gpu.memory_total_bytes = memory.total;
    }
    gpu.sensors = read_sensors(handle, card);
  }
  return gpus;
}

SensorsByUuid Nvml::sensors() const {
  SensorsByUuid sensors;
  for (const auto& [gpu, card] : gpus_) {
    sensors[text("nvmlDeviceGetUUID", gpu)] = read_sensors(gpu, card);
  }
  return sensors;
}

GpuSensors Nvml::read_sensors(Handle gpu, Handle card) const {
  const auto read = [&](const char* function, double divisor, auto... selector) {
    unsigned value = 0;
    const bool known = library_.call(function, card, selector..., &value) == 0;
    return known ? std::optional(value / divisor) : std::nullopt;
  };
  GpuSensors sensors;
  sensors.temperature_c = read("nvmlDeviceGetTemperature", 1, kNvmlTemperatureGpu);
  // A slice is as hot as its card, but draws an unknown part of the power.
  if (gpu == card) sensors.power_w = read("nvmlDeviceGetPowerUsage", 1000);
  sensors.power_limit_w = read("nvmlDeviceGetEnforcedPowerLimit", 1000);
  sensors.fan_percent = read("nvmlDeviceGetFanSpeed", 1);
  sensors.clock_mhz = read("nvmlDeviceGetClockInfo", 1, kNvmlClockSm);
  sensors.memory_clock_mhz = read("nvmlDeviceGetClockInfo", 1, kNvmlClockMemory);
  if (NvmlUtilization use{}; library_.call("nvmlDeviceGetUtilizationRates", gpu, &use) == 0) {
    sensors.load_percent = use.gpu;
  }
  if (NvmlMemory memory{}; library_.call("nvmlDeviceGetMemoryInfo", gpu, &memory) == 0) {
    sensors.memory_free_bytes = memory.free;
  }
  if (uint64_t mj = 0; library_.call("nvmlDeviceGetTotalEnergyConsumption", gpu, &mj) == 0) {
    sensors.energy_joules = static_cast<double>(mj) / 1000;
  }
  sensors.processes = read_processes(gpu);
  return sensors;
}

// Games are only in the graphics list, and a browser may be in both.
std::vector<GpuProcess> Nvml::read_processes(Handle gpu) const {
  std::vector<GpuProcess> processes;
  const size_t record_bytes = process_record_bytes(driver_version());
  std::vector<std::byte> records(kMaxGpuProcesses * record_bytes);
  for (const bool graphics : {true, false}) {
    const char* function = graphics ? "nvmlDeviceGetGraphicsRunningProcesses_v3"
                                    : "nvmlDeviceGetComputeRunningProcesses_v3";
    unsigned count = kMaxGpuProcesses;
    if (library_.call(function, gpu, &count, records.data()) != 0) continue;
    for (size_t index = 0; index < std::min(count, kMaxGpuProcesses); ++index) {
      NvmlProcess entry{};
      std::memcpy(&entry, &records[index * record_bytes], sizeof entry);
      const int pid = static_cast<int>(entry.pid);
      if (std::ranges::find(processes, pid, &GpuProcess::pid) != processes.end()) continue;
      GpuProcess& process = processes.emplace_back();
      process.pid = pid;
      process.graphics = graphics;
      if (entry.memory_bytes != std::numeric_limits<uint64_t>::max()) {
        process.memory_bytes = entry.memory_bytes;
      }
    }
  }
  if (!processes.empty()) add_process_loads(gpu, processes);
  return processes;
}

void Nvml::add_process_loads(Handle gpu, std::vector<GpuProcess>& processes) const {
  const auto since = std::chrono::system_clock::now() - std::chrono::seconds(3);
  const uint64_t since_us = since.time_since_epoch() / std::chrono::microseconds(1);
  std::vector<NvmlProcessSample> samples(kMaxGpuProcesses);
  unsigned count = kMaxGpuProcesses;
  const int status =
      library_.call("nvmlDeviceGetProcessUtilization", gpu, samples.data(), &count, since_us);
  if (status != 0 && status != kNvmlNotFound) return;
  samples.resize(status == 0 ? count : 0);  // An idle process has no sample.
  for (GpuProcess& process : processes) {
    unsigned load = 0;
    for (const NvmlProcessSample& sample : samples) {
      if (static_cast<int>(sample.pid) == process.pid) load = std::max(load, sample.sm_percent);
    }
    process.load_percent = load;
  }
}

}  // namespace chirpgrid
