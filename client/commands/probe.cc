#include <fmt/core.h>

#include "client/commands/commands.h"
#include "common/text.h"
#include "gpu/probe/gpu_attributes.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {
namespace {

void print_property(std::string_view label, const std::string& value) {
  fmt::print("  {:36}{}\n", label, printable(value));
}

std::string mib_text(uint64_t bytes) { return fmt::format("{} MiB", bytes >> 20); }

std::string reading_text(const std::optional<double>& value, const char* unit) {
  return value ? fmt::format("{:.0f}{}", *value, unit) : "not reported";
}

std::string attribute_text(GpuAttribute::Kind kind, int value) {
  using enum GpuAttribute::Kind;
  switch (kind) {
    case kBytes:
      return fmt::format("{:g} KiB", value / 1024.0);
    case kKilohertz:
      return fmt::format("{} MHz", value / 1000);
    case kBits:
      return fmt::format("{} bits", value);
    case kYesNo:
      return value != 0 ? "yes" : "no";
    case kComputeMode:
      return compute_mode_name(value);
    case kRatio:
      return fmt::format("1/{}", value);
    default:
      return std::to_string(value);
  }
}

void print_readings(const GpuSensors& sensors) {
  print_property("Clock now", reading_text(sensors.clock_mhz, " MHz"));
  print_property("Memory clock now", reading_text(sensors.memory_clock_mhz, " MHz"));
  print_property("Temperature", reading_text(sensors.temperature_c, " C"));
  print_property("Power", reading_text(sensors.power_w, " W"));
  print_property("Power limit", reading_text(sensors.power_limit_w, " W"));
  print_property("Fan", reading_text(sensors.fan_percent, "%"));
  print_property("Load", reading_text(sensors.load_percent, "%"));
}

void print_gpu(const GpuInfo& gpu, const Hardware& hardware) {
  const std::string reason = hardware.why_unusable(gpu);
  const GpuSensors& sensors = gpu.sensors;
  print_property("Usable", reason.empty() ? "yes" : "no: " + reason);
  if (reason.empty()) print_property("Worker", hardware.worker_for(gpu).program.filename());
  print_property("Vendor", "NVIDIA");
  print_property("Back end", "CUDA");
  print_property("UUID", gpu.uuid);
  print_property("PCI address", gpu.pci_address);
  print_property("Compute capability", gpu.compute_capability());
  print_property("Memory", mib_text(gpu.memory_total_bytes));
  print_property("Memory free",
                 sensors.memory_free_bytes ? mib_text(*sensors.memory_free_bytes) : "not reported");
  for (const GpuAttribute& attribute : kGpuAttributes) {
    const auto found = gpu.attributes.find(std::string(attribute.key));
    if (found == gpu.attributes.end()) continue;
    print_property(attribute.label, attribute_text(attribute.kind, found->second));
  }
  print_readings(sensors);
}

void print_cuda(const Hardware& hardware) {
  const DriverInfo& driver = hardware.driver;
  fmt::print("CUDA\n");
  print_property("Driver", driver.version.empty() ? "none found" : driver.version);
  if (driver.cuda_version != 0) {
    print_property("Newest CUDA that the driver runs", cuda_version_text(driver.cuda_version));
  }
  if (hardware.workers.empty()) print_property("Runtime in this build", "none");
  for (const WorkerBuild& worker : hardware.workers) {
    print_property("Runtime in " + worker.program.filename().string(),
                   worker.error.empty() ? cuda_version_text(worker.cuda_runtime)
                                        : "does not start: " + worker.error);
  }
  if (!driver.error.empty()) {
    print_property("No GPU, because", driver.error + ". Try `gpuclient doctor`");
  }
}

std::string use_by_auto(const OpenClDevice& device, const Hardware& hardware) {
  if (hardware.is_left_to_opencl(device)) return "yes";
  if (!device.is_gpu) return "no: only with --device opencl";
  return hardware.cuda_twin_of(device) != nullptr ? "no: it is left to CUDA"
                                                  : "no: another driver has this card";
}

void print_opencl_device(const OpenClDevice& device, const Hardware& hardware) {
  const std::string reason = hardware.opencl.why_unusable(device);
  print_property("Usable", reason.empty() ? "yes" : "no: " + reason);
  if (reason.empty()) print_property("Taken by auto", use_by_auto(device, hardware));
  print_property("Vendor", device.vendor);
  print_property("Back end", "OpenCL");
  print_property("Driver", device.platform + " " + device.driver_version);
  print_property("UUID", device.id);
  print_property("Type", !device.is_gpu ? "CPU" : device.integrated ? "integrated GPU" : "GPU");
  if (!device.pci_address.empty()) print_property("PCI address", device.pci_address);
  print_property("Compute units", std::to_string(device.compute_units));
  print_property("Memory", mib_text(device.memory_bytes));
  if (device.is_gpu && hardware.cuda_twin_of(device) == nullptr) print_readings(device.sensors);
}

void print_opencl(const Hardware& hardware) {
  const OpenClInfo& opencl = hardware.opencl;
  fmt::print("\nOpenCL\n");
  for (const OpenClDriver& driver : opencl.drivers) {
    if (!driver.library.empty()) print_property("Driver", driver.library);
  }
  if (const std::string fault = opencl.why_no_device(); !fault.empty()) {
    print_property(opencl.devices.empty() ? "No device, because" : "Fault",
                   fault + ". Try `gpuclient doctor`");
  }
  for (int index = 0; const OpenClDevice& device : opencl.devices) {
    fmt::print("\nOpenCL device {}: {}\n", index++, printable(device.name));
    print_opencl_device(device, hardware);
  }
}

}  // namespace

void show_probe(bool json) {
  const Hardware hardware = probe_hardware();
  if (json) return fmt::print("{}\n", hardware_json(hardware));
  print_cuda(hardware);
  for (int index = 0; const GpuInfo& gpu : hardware.driver.gpus) {
    fmt::print("\nGPU {}: {}\n", index++, printable(gpu.name));
    print_gpu(gpu, hardware);
  }
  print_opencl(hardware);
  const CpuInfo& cpu = hardware.cpu;
  fmt::print("\nCPU: {}\n", printable(cpu.name));
  print_property("Usable", "yes");
  print_property("Cores", std::to_string(cpu.cores));
  print_property("Threads",
                 fmt::format("{}, of which we may use {}", cpu.threads, cpu.usable_threads));
  print_property("SIMD", cpu.simd);
  print_property("Memory", mib_text(cpu.memory_bytes));
}

}  // namespace chirpgrid
