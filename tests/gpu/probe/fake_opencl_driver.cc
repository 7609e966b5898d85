// An OpenCL driver that only lists devices, for the real loader to load. A copy of it reads the
// FakeOpenCl in the file whose name is its own and ".state".

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>

#include "tests/gpu/probe/fake_state.h"

namespace {

using chirpgrid::FakeOpenCl;
using chirpgrid::FakeOpenClDevice;

// The loader finds the functions through the first member of every handle.
struct FakeHandle {
  const cl_icd_dispatch* functions;
  FakeOpenClDevice device{};
};

const FakeOpenCl& opencl_state() {
  static const FakeOpenCl state = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&opencl_state), &own);
    FakeOpenCl read;
    std::ifstream(std::string(own.dli_fname) + ".state") >> read;
    return read;
  }();
  return state;
}

struct InfoAnswer {
  size_t room;
  void* out;
  size_t* size_out;

  [[nodiscard]] cl_int bytes(const void* data, size_t size) const {
    if (size_out != nullptr) *size_out = size;
    if (out == nullptr) return CL_SUCCESS;
    if (room < size) return CL_INVALID_VALUE;
    std::memcpy(out, data, size);
    return CL_SUCCESS;
  }
  [[nodiscard]] cl_int text(const std::string& words) const {
    return bytes(words.c_str(), words.size() + 1);
  }
  template <class Value>
  [[nodiscard]] cl_int value(Value number) const {
    return bytes(&number, sizeof number);
  }
};

cl_int platform_info(cl_platform_id /*platform*/, cl_platform_info what, size_t room, void* out,
                     size_t* size) {
  const InfoAnswer answer{room, out, size};
  if (what == CL_PLATFORM_EXTENSIONS) return answer.text("cl_khr_icd");
  return answer.text(what == CL_PLATFORM_VERSION ? "OpenCL 1.2" : opencl_state().platform);
}

cl_int device_info(cl_device_id handle, cl_device_info what, size_t room, void* out, size_t* size) {
  const FakeOpenClDevice& device = reinterpret_cast<FakeHandle*>(handle)->device;
  const InfoAnswer answer{room, out, size};
  const auto bus = static_cast<cl_uint>(device.bus);
  std::array<uint8_t, CL_UUID_SIZE_KHR> uuid{};
  uuid.fill(device.vendor.starts_with("NVIDIA") ? 0x11 * bus : 0);  // As the fake CUDA has it.
  switch (what) {
    case CL_DEVICE_NAME:
      return answer.text(device.name);
    case CL_DEVICE_VENDOR:
      return answer.text(device.vendor);
    case CL_DRIVER_VERSION:
      return answer.text("24.1");
    case CL_DEVICE_OPENCL_C_VERSION:
      return answer.text("OpenCL C " + device.c_version + " ");
    case CL_DEVICE_COMPILER_AVAILABLE:
      return answer.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_TYPE:
      return answer.value<cl_device_type>(device.type == "cpu" ? CL_DEVICE_TYPE_CPU
                                                               : CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return answer.value<cl_bool>(device.type == "card" ? CL_FALSE : CL_TRUE);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return answer.value(cl_ulong{12} << 30);
    case CL_DEVICE_UUID_KHR:
      return answer.value(uuid);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
      return bus == 0 ? CL_INVALID_VALUE : answer.value(cl_device_pci_bus_info_khr{0, bus, 0, 0});
    default:
      return CL_INVALID_VALUE;
  }
}

const cl_icd_dispatch* fake_functions();

cl_int device_ids(cl_platform_id /*platform*/, cl_device_type /*type*/, cl_uint room,
                  cl_device_id* out, cl_uint* count) {
  static std::vector<FakeHandle> handles = [] {
    std::vector<FakeHandle> made;
    for (const FakeOpenClDevice& device : opencl_state().devices)
      made.push_back({fake_functions(), device});
    return made;
  }();
  if (count != nullptr) *count = handles.size();
  for (size_t i = 0; i < room && i < handles.size(); ++i)
    out[i] = reinterpret_cast<cl_device_id>(&handles[i]);
  return handles.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

const cl_icd_dispatch* fake_functions() {
  static cl_icd_dispatch functions{};
  functions.clGetPlatformInfo = platform_info;
  functions.clGetDeviceIDs = device_ids;
  functions.clGetDeviceInfo = device_info;
  return &functions;
}

cl_int platform_ids(cl_uint room, cl_platform_id* out, cl_uint* count) {
  if (opencl_state().platform == FakeOpenCl::kHang) pause();
  if (opencl_state().platform == FakeOpenCl::kCrash) std::_Exit(EXIT_FAILURE);
  static FakeHandle platform{fake_functions()};
  if (count != nullptr) *count = 1;
  if (room > 0) *out = reinterpret_cast<cl_platform_id>(&platform);
  return CL_SUCCESS;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  const std::string_view name = func_name;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(platform_ids);
  return name == "clGetPlatformInfo" ? reinterpret_cast<void*>(platform_info) : nullptr;
}
