#include "gpu/opencl/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "gpu/opencl/kernel_source.h"

namespace chirpgrid::opencl {
namespace {

template <class T>
T ask_device(const ListedDevice& device, cl_device_info name) {
  return ask_value<T>(clGetDeviceInfo, device.handle, name);
}

std::string device_text(const ListedDevice& device, cl_device_info name) {
  return ask_text(clGetDeviceInfo, device.handle, name);
}

// Empty if it lacks nothing. Only OpenCL's embedded profile may lack the last two.
std::string what_it_lacks(const ListedDevice& device) {
  constexpr cl_device_fp_config kArithmetic = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
  if (device.c_version < 12) return "a compiler for OpenCL C 1.2";
  if (ask_device<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE) < kGroupItems) {
    return fmt::format("work-groups of {} items", kGroupItems);
  }
  if (ask_device<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE) < kLeastLocalBytes) {
    return fmt::format("{} KiB of local memory", kLeastLocalBytes >> 10);
  }
  if ((ask_device<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & kArithmetic) !=
      kArithmetic) {
    return "IEEE rounding and infinities";
  }
  if (device_text(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      device_text(device, CL_DEVICE_EXTENSIONS).find("cles_khr_int64") == std::string::npos) {
    return "64-bit integers";
  }
  return {};
}

// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  const bool given = size > 0 && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes,
                                                  &bytes, nullptr) == CL_SUCCESS;
  return given ? binary : std::string();
}

// The client shows only the last line that a worker writes.
std::string first_error(const std::string& log) {
  const size_t error = log.find("error");
  const size_t start = error == std::string::npos ? 0 : log.rfind('\n', error) + 1;
  return log.substr(start, log.find('\n', start) - start);
}

}  // namespace

Device::Device(ListedDevice listed, const DeviceOptions& options)
    : listed_(std::move(listed)),
      wants_gpu_kernels_(listed_.is_gpu || options.as_gpu),
      local_bytes_(std::min<size_t>(ask_device<cl_ulong>(listed_, CL_DEVICE_LOCAL_MEM_SIZE),
                                    options.most_local_bytes)),
      cache_(options.cache_folder) {
  if (const std::string lack = what_it_lacks(listed_); !lack.empty()) {
    throw DeviceError(fmt::format("{} cannot be used through {}, which does not offer {}",
                                  listed_.name, listed_.platform, lack));
  }
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(listed_.platform_handle), 0};
  context_.reset(make_checked("start on the device", clCreateContext, properties, 1,
                              &listed_.handle, nullptr, nullptr));
}

cl_program Device::program(const ProgramSource& source) {
  const std::scoped_lock lock(mutex_);
  OwnedProgram& program = programs_[source];
  if (!program) program = build(source);
  return program.get();
}

OwnedProgram Device::build(const ProgramSource& source) const {
  const std::string text = kernel_source(source.path) + source.text;
  std::string options =
      fmt::format("-cl-std=CL1.2 -w -DGROUP_ITEMS={} {}", kGroupItems, source.defines);
  // A program that does not ask can come from the cache under any cap.
  if (text.find("LOCAL_BYTES") != std::string::npos) {
    options += fmt::format(" -DLOCAL_BYTES={}", local_bytes_);
  }
  const std::string slot = fmt::format("{}\n{}\n{}\n{}\n{}", listed_.platform, listed_.name,
                                       source.path, options, source.text);
  const std::string version = fmt::format(
      "{}\n{}\n{}\n{}", ask_text(clGetPlatformInfo, listed_.platform_handle, CL_PLATFORM_VERSION),
      device_text(listed_, CL_DEVICE_VERSION), listed_.driver_version, text);
  if (const auto binary = cache_.load(slot, version)) {
    if (OwnedProgram program = load_binary(*binary, options)) return program;
  }
  OwnedProgram program = compile(text, options);
  if (const std::string binary = binary_of(program.get()); !binary.empty()) {
    cache_.store(slot, version, binary);
  }
  return program;
}

// Null if the driver refuses it.
OwnedProgram Device::load_binary(const std::string& binary, const std::string& options) const {
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  OwnedProgram program(
      clCreateProgramWithBinary(context(), 1, &listed_.handle, &size, &bytes, nullptr, nullptr));
  if (program && clBuildProgram(program.get(), 1, &listed_.handle, options.c_str(), nullptr,
                                nullptr) != CL_SUCCESS) {
    program.reset();
  }
  return program;
}

OwnedProgram Device::compile(const std::string& text, const std::string& options) const {
  const char* characters = text.c_str();
  OwnedProgram program(make_checked("read the kernels", clCreateProgramWithSource, context(), 1,
                                    &characters, nullptr));
  const cl_int status =
      clBuildProgram(program.get(), 1, &listed_.handle, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const std::string log =
        ask_text(clGetProgramBuildInfo, program.get(), handle(), CL_PROGRAM_BUILD_LOG);
    throw DeviceError(
        fmt::format("{} could not compile the kernels: {}", listed_.platform, first_error(log)));
  }
  check(status, "compile the kernels");
  return program;
}

void Buffer::allocate(size_t bytes) {
  release();
  // Sizes go up in steps of an eighth at most, so that a slow rise does not allocate each time.
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 4);
  size_bytes_ = divide_up(std::max<size_t>(bytes, 1), step) * step;
  memory_.reset(make_checked(fmt::format("take {} MiB of the device's memory", size_bytes_ >> 20),
                             clCreateBuffer, device_->context(), CL_MEM_READ_WRITE, size_bytes_,
                             nullptr));
  device_->buffer_bytes_ += size_bytes_;
}

void Buffer::release() {
  device_->buffer_bytes_ -= size_bytes();
  memory_.reset();
}

}  // namespace chirpgrid::opencl
