// What an OpenCL driver says of a device. It needs none of OpenCL's headers.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace chirpgrid::opencl {

inline constexpr std::string_view kIdPrefix = "OCL-";

struct DeviceInfo {
  // kIdPrefix and a UUID. It outlasts reboots and new versions of the driver. A card that two
  // drivers offer has one from each. From NVIDIA's driver, it has the digits of CUDA's UUID.
  std::string id;
  std::string name;
  std::string vendor;    // "NVIDIA", "AMD", "Intel", "Arm", or as the driver spells it.
  std::string platform;  // The driver's name, such as "rusticl".
  std::string driver_version;
  int c_version = 0;  // Of OpenCL C: 12 for 1.2. 0 if it has no compiler.
  bool is_gpu = false;
  bool integrated = false;  // A GPU that shares the CPU's memory, and so its power and cooling.
  uint64_t memory_bytes = 0;
  unsigned compute_units = 0;
  std::string pci_address;  // "0000:03:00.0", or empty.
  std::string uuid;         // The card's own, with its dashes, or empty.

  bool operator==(const DeviceInfo&) const = default;
};

}  // namespace chirpgrid::opencl
