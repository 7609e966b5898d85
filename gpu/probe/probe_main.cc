// gpuclient-probe asks the drivers on gpuclient's behalf, so that one that hangs or crashes takes
// only this process with it. ROOT is where /proc and /sys are looked for.
//
//   gpuclient-probe                   prints NVIDIA's driver and its GPUs
//   gpuclient-probe --opencl [ROOT [LIBRARY]]  prints the OpenCL devices, or why that driver has
//   none gpuclient-probe --sensors [ROOT]  prints the GPUs' sensors for each request that it reads

#include <fmt/core.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string_view>

#include "gpu/opencl/device_list.h"
#include "gpu/probe/driver_libraries.h"
#include "gpu/probe/drm_cards.h"
#include "gpu/probe/gpu_attributes.h"
#include "gpu/probe/hardware.h"

namespace chirpgrid {
namespace {

// CUdevice_attribute values, from cuda.h.
constexpr int kCudaPciBus = 33;
constexpr int kCudaPciDevice = 34;
constexpr int kCudaPciDomain = 50;
constexpr int kCudaMajor = 75;
constexpr int kCudaMinor = 76;

std::string cuda_uuid(const SharedLibrary& cuda, int device) {
  std::array<uint8_t, 16> bytes{};
  if (cuda.call("cuDeviceGetUuid_v2", bytes.data(), device) != 0) {
    cuda.call("cuDeviceGetUuid", bytes.data(), device);  // Drivers older than 470.
  }
  std::string text = "GPU";
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", bytes[i]);
  }
  return text;
}

GpuInfo describe_cuda_device(const SharedLibrary& cuda, int device) {
  const auto attribute = [&](int id) {
    int value = 0;
    const bool known = cuda.call("cuDeviceGetAttribute", &value, id, device) == 0;
    return known ? std::optional(value) : std::nullopt;
  };
  GpuInfo gpu;
  gpu.visible_to_cuda = true;
  gpu.uuid = cuda_uuid(cuda, device);
  std::array<char, 256> name{};
  cuda.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  gpu.name = name.data();
  gpu.pci_address =
      fmt::format("{:04x}:{:02x}:{:02x}.0", attribute(kCudaPciDomain).value_or(0),
                  attribute(kCudaPciBus).value_or(0), attribute(kCudaPciDevice).value_or(0));
  gpu.architecture = attribute(kCudaMajor).value_or(0) * 10 + attribute(kCudaMinor).value_or(0);
  size_t memory_bytes = 0;
  cuda.call("cuDeviceTotalMem_v2", &memory_bytes, device);
  gpu.memory_total_bytes = memory_bytes;
  for (const GpuAttribute& wanted : kGpuAttributes) {
    if (const auto value = attribute(wanted.cuda_id)) gpu.attributes.emplace(wanted.key, *value);
  }
  return gpu;
}

// What libcuda says, in CUDA's order of devices. It opens no context, so it takes no memory on the
// cards.
DriverInfo ask_cuda_driver() {
  DriverInfo driver;
  const SharedLibrary cuda("libcuda.so.1");
  cuda.call("cuDriverGetVersion", &driver.cuda_version);
  driver.cuda_status = cuda.call("cuInit", 0U);
  if (!cuda.loaded()) {
    driver.error = "no NVIDIA driver is installed (libcuda.so.1 was not found)";
  } else if (driver.cuda_status != 0) {
    const char* cause = nullptr;
    cuda.call("cuGetErrorString", driver.cuda_status, &cause);
    driver.error = fmt::format("CUDA does not start: {} (error {})",
                               cause == nullptr ? "no cause given" : cause, driver.cuda_status);
  } else {
    int count = 0;
    cuda.call("cuDeviceGetCount", &count);
    for (int index = 0; index < count; ++index) {
      int device = 0;
      if (cuda.call("cuDeviceGet", &device, index) != 0) continue;
      driver.gpus.push_back(describe_cuda_device(cuda, device));
    }
    if (driver.gpus.empty()) driver.error = "the NVIDIA driver shows no GPU";
  }
  return driver;
}

bool variable_allows(const GpuInfo& gpu) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr) return true;
  std::istringstream list(visible);
  for (std::string word; std::getline(list, word, ',');) {
    // A bare number is an index, and CUDA has shown the GPU that it means.
    if (bare_uuid(word).size() < word.size() && names_gpu(word, gpu.uuid)) return true;
  }
  return false;
}

// The two libraries order the cards differently, and NVML also shows those hidden from CUDA.
DriverInfo ask_both_libraries(const Nvml& nvml) {
  DriverInfo driver = ask_cuda_driver();
  driver.nvml_status = nvml.status();
  driver.version = nvml.driver_version();
  for (GpuInfo& managed : nvml.gpus()) {
    const auto gpu = std::ranges::find_if(driver.gpus, [&](const GpuInfo& seen) {
      return bare_uuid(seen.uuid) == bare_uuid(managed.uuid);
    });
    if (gpu == driver.gpus.end()) {
      driver.gpus.push_back(std::move(managed));
      continue;
    }
    gpu->uuid = managed.uuid;  // Only NVML tells a slice from a card.
    gpu->sensors = std::move(managed.sensors);
    // CUDA's total leaves out what the driver reserves, and so would differ from nvidia-smi's.
    gpu->memory_total_bytes = std::max(gpu->memory_total_bytes, managed.memory_total_bytes);
  }
  if (driver.shows_one_gpu_at_a_time() && driver.error.empty()) {
    for (GpuInfo& gpu : driver.gpus) gpu.visible_to_cuda |= variable_allows(gpu);
  }
  return driver;
}

// Older drivers give no address, and not all of them admit that a GPU is integrated.
void add_what_the_kernel_knows(OpenClDevice& device, const std::filesystem::path& root) {
  std::vector<PciCard> cards = read_pci_cards(root);
  std::erase_if(cards, [&](const PciCard& card) {
    return device.pci_address.empty() ? card.vendor != device.vendor
                                      : card.address != device.pci_address;
  });
  if (!device.is_gpu || cards.size() != 1) return;
  device.pci_address = cards.front().address;
  device.integrated = device.integrated || cards.front().integrated;
  device.sensors = DrmSensors(root).read({{device.pci_address}}, {}).at(device.pci_address);
}

OpenClListing ask_opencl_loader(const std::filesystem::path& root, const std::string& library) {
  OpenClListing listing{.has_loader = SharedLibrary(opencl::kLoaderLibrary).loaded()};
  for (const opencl::DeviceInfo& listed : opencl::list_devices()) {
    const auto place = std::ranges::count_if(listing.devices, [&](const OpenClDevice& earlier) {
      return earlier.is_gpu && earlier.platform == listed.platform;
    });
    listing.devices.push_back({listed, {}, static_cast<int>(place), {}});
    add_what_the_kernel_knows(listing.devices.back(), root);
  }
  // The loader passes over such a driver in silence.
  if (listing.devices.empty() && !library.empty() && !SharedLibrary(library.c_str()).loaded())
    listing.load_error = SharedLibrary::last_error();
  return listing;
}

// A driver may have left a line of its own unfinished.
void print_answer(const std::string& answer) { std::cout << '\n' << answer << std::endl; }

void serve_sensors(const std::filesystem::path& root) {
  const Nvml nvml;
  DrmSensors drm(root);
  for (std::string line; std::getline(std::cin, line);) {
    SensorsByUuid sensors = nvml.sensors();
    sensors.merge(drm.read(decode_sensor_request(line).value_or(SensorRequest{}),
                           std::chrono::steady_clock::now()));
    print_answer(encode_sensors(sensors));
  }
}

}  // namespace
}  // namespace chirpgrid

int main(int argc, char** argv) {
  using namespace chirpgrid;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const char* root = argc > 2 ? argv[2] : "/";
  if (mode == "--sensors") {
    serve_sensors(root);
  } else if (mode == "--opencl") {
    print_answer(encode_opencl_listing(ask_opencl_loader(root, argc > 3 ? argv[3] : "")));
  } else {
    print_answer(encode_driver_info(ask_both_libraries(Nvml())));
  }
}
