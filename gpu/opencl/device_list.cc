#include "gpu/opencl/device_list.h"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>

#include "common/crypto.h"
#include "common/text.h"
#include "common/vendors.h"
#include "gpu/device_error.h"
#include "gpu/shared_library.h"

namespace chirpgrid::opencl {
namespace {

// NVIDIA's drivers answer these, but Khronos's headers lack them.
constexpr cl_device_info kNvidiaPciBus = 0x4008;
constexpr cl_device_info kNvidiaPciSlot = 0x4009;
constexpr cl_device_info kNvidiaPciDomain = 0x400A;

// A program that has OpenCL already must get its handles from that, which under a tool such as
// Oclgrind is not the loader.
const SharedLibrary& icd_loader() {
  static const SharedLibrary library(
      SharedLibrary(nullptr).has("clGetPlatformIDs") ? nullptr : kLoaderLibrary);
  return library;
}

template <class Handle>
std::string text_property(const char* function, Handle handle, cl_uint property) {
  size_t size = 0;
  icd_loader().call(function, handle, property, size_t{0}, static_cast<void*>(nullptr), &size);
  std::vector<char> text(size + 1);
  icd_loader().call(function, handle, property, size, static_cast<void*>(text.data()), &size);
  return trimmed(text.data());
}

std::string device_text(cl_device_id device, cl_device_info property) {
  return text_property("clGetDeviceInfo", device, property);
}

template <class Value>
std::optional<Value> device_value(cl_device_id device, cl_device_info property) {
  Value value{};
  size_t size = 0;
  const int status = icd_loader().call("clGetDeviceInfo", device, property, sizeof value,
                                       static_cast<void*>(&value), &size);
  return status == CL_SUCCESS ? std::optional(value) : std::nullopt;
}

// For the two functions that fill a list of handles.
template <class Handle, class... Selector>
std::vector<Handle> listed_handles(const char* function, Selector... selector) {
  cl_uint count = 0;
  icd_loader().call(function, selector..., cl_uint{0}, static_cast<Handle*>(nullptr), &count);
  std::vector<Handle> handles(count);
  if (icd_loader().call(function, selector..., count, handles.data(), &count) != 0) return {};
  return handles;
}

std::string dashed_uuid(const std::string& digits) {
  return fmt::format("{}-{}-{}-{}-{}", digits.substr(0, 8), digits.substr(8, 4),
                     digits.substr(12, 4), digits.substr(16, 4), digits.substr(20, 12));
}

std::string card_uuid(cl_device_id device) {
  using Bytes = std::array<char, CL_UUID_SIZE_KHR>;
  const Bytes bytes = device_value<Bytes>(device, CL_DEVICE_UUID_KHR).value_or(Bytes{});
  return bytes == Bytes{} ? "" : dashed_uuid(to_hex({bytes.data(), bytes.size()}));
}

std::string card_pci_address(cl_device_id device) {
  const auto address = [](unsigned domain, uint8_t bus, uint8_t slot, uint8_t function) {
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
  };
  if (const auto pci = device_value<cl_device_pci_bus_info_khr>(device, CL_DEVICE_PCI_BUS_INFO_KHR))
    return address(pci->pci_domain, pci->pci_bus, pci->pci_device, pci->pci_function);
  const auto amd = device_value<cl_device_topology_amd>(device, CL_DEVICE_TOPOLOGY_AMD);
  if (amd && amd->raw.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
    return address(0, amd->pcie.bus, amd->pcie.device, amd->pcie.function);
  const auto bus = device_value<cl_uint>(device, kNvidiaPciBus);
  const auto slot = device_value<cl_uint>(device, kNvidiaPciSlot);
  if (!bus || !slot) return "";
  return address(device_value<cl_uint>(device, kNvidiaPciDomain).value_or(0), *bus, *slot >> 3,
                 *slot & 7);
}

// ROCm calls a card "gfx1031", and has its model elsewhere. Mesa adds the versions of LLVM and of
// the kernel in brackets, which would make a new device of it at every upgrade.
std::string card_model(cl_device_id device) {
  std::string name = device_text(device, CL_DEVICE_BOARD_NAME_AMD);
  if (name.empty()) name = device_text(device, CL_DEVICE_NAME);
  const std::string before_versions = first_match(name, "^(.*[^ ]) +\\(.*(LLVM|DRM) .*\\)$");
  return before_versions.empty() ? name : before_versions;
}

int compiler_version(cl_device_id device) {
  if (device_value<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) != CL_TRUE) return 0;
  const std::string text = device_text(device, CL_DEVICE_OPENCL_C_VERSION);
  return leading_number(first_match(text, "C ([0-9]+)")) * 10 +
         leading_number(first_match(text, "C [0-9]+\\.([0-9])"));
}

ListedDevice describe_device(cl_platform_id platform, cl_device_id handle) {
  ListedDevice device;
  device.platform_handle = platform;
  device.handle = handle;
  device.name = card_model(handle);
  // By its text, because PoCL gives Intel's number for any x86 processor.
  const std::string maker = device_text(handle, CL_DEVICE_VENDOR);
  device.vendor = vendor_named_in(maker).empty() ? maker : vendor_named_in(maker);
  device.platform = text_property("clGetPlatformInfo", platform, CL_PLATFORM_NAME);
  device.driver_version = device_text(handle, CL_DRIVER_VERSION);
  device.c_version = compiler_version(handle);
  // Oclgrind's simulated device claims to be of every type.
  const auto type = device_value<cl_device_type>(handle, CL_DEVICE_TYPE).value_or(0);
  device.is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0;
  device.integrated =
      device.is_gpu && device_value<cl_bool>(handle, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
  device.memory_bytes = device_value<cl_ulong>(handle, CL_DEVICE_GLOBAL_MEM_SIZE).value_or(0);
  device.compute_units = device_value<cl_uint>(handle, CL_DEVICE_MAX_COMPUTE_UNITS).value_or(0);
  device.pci_address = card_pci_address(handle);
  device.uuid = card_uuid(handle);
  return device;
}

}  // namespace

std::vector<ListedDevice> list_devices() {
  std::vector<ListedDevice> devices;
  std::map<std::string, int> alike;  // Twins whose driver gives no address differ only in order.
  for (cl_platform_id platform : listed_handles<cl_platform_id>("clGetPlatformIDs")) {
    for (cl_device_id handle : listed_handles<cl_device_id>("clGetDeviceIDs", platform,
                                                            cl_device_type{CL_DEVICE_TYPE_ALL})) {
      ListedDevice& device = devices.emplace_back(describe_device(platform, handle));
      const std::string key =
          fmt::format("{}\n{}\n{}\n", device.platform, device.name, device.pci_address);
      const int place = alike[key]++;
      const bool cuda_knows_it = device.platform == "NVIDIA CUDA" && !device.uuid.empty();
      // The zeros tell the server that other hosts may have the same id.
      const std::string digits =
          sha256_hex(key + std::to_string(place)).substr(0, 20) + std::string(12, '0');
      device.id = std::string(kIdPrefix) + (cuda_knows_it ? device.uuid : dashed_uuid(digits));
    }
  }
  return devices;
}

ListedDevice find_device(std::string_view id) {
  const std::vector<ListedDevice> devices = list_devices();
  if (devices.empty()) throw DeviceError("no OpenCL driver shows a device");
  const auto found = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
    return id.empty() ? device.is_gpu : device.id == id;
  });
  if (found != devices.end()) return *found;
  if (id.empty()) return devices.front();
  throw DeviceError(fmt::format("no OpenCL driver shows the device {}", id));
}

}  // namespace chirpgrid::opencl
