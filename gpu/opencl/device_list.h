// The machine's OpenCL devices. A driver may hang or crash in any call, so only gpuclient-probe and
// the worker use this. It opens the ICD loader by name, so that the probe starts without one.

#pragma once

#include <CL/cl.h>

#include <string_view>
#include <vector>

#include "gpu/opencl/device_info.h"

namespace chirpgrid::opencl {

inline constexpr const char* kLoaderLibrary = "libOpenCL.so.1";

struct ListedDevice : DeviceInfo {
  cl_platform_id platform_handle = nullptr;
  cl_device_id handle = nullptr;
};

// In the loader's order. Empty if there is no loader.
std::vector<ListedDevice> list_devices();

// An empty `id` asks for the first GPU, or with no GPU for the first device. Throws DeviceError.
ListedDevice find_device(std::string_view id);

}  // namespace chirpgrid::opencl
