// The device that an OpenCL worker runs on, with its compiled programs and its memory.

#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

#include "gpu/opencl/device_list.h"
#include "gpu/opencl/kernel_cache.h"
#include "gpu/opencl/runtime.h"

namespace chirpgrid::opencl {

// OpenCL 1.2 promises this much to a work-group, and every kernel can do with it.
inline constexpr size_t kLeastLocalBytes = 32 << 10;

struct DeviceOptions {
  std::filesystem::path cache_folder{};
  size_t most_local_bytes = SIZE_MAX;
  bool as_gpu = false;  // A CPU then runs the very kernels that a GPU would.
};

struct ProgramSource {
  std::string path;       // As for kernel_source.
  std::string defines{};  // Such as "-DWIDTH=4".
  std::string text{};     // If it is not empty, it comes after that file.

  auto operator<=>(const ProgramSource&) const = default;
};

// All lanes share one, from any thread. Methods throw DeviceError.
class Device {
 public:
  // It refuses a device that lacks what the kernels and their margins assume.
  Device(ListedDevice listed, const DeviceOptions& options);

  [[nodiscard]] cl_device_id handle() const { return listed_.handle; }
  [[nodiscard]] cl_context context() const { return context_.get(); }
  [[nodiscard]] bool is_gpu() const { return listed_.is_gpu; }
  [[nodiscard]] bool wants_gpu_kernels() const { return wants_gpu_kernels_; }
  [[nodiscard]] size_t compute_units() const { return listed_.compute_units; }
  [[nodiscard]] size_t memory_bytes() const { return listed_.memory_bytes; }
  [[nodiscard]] size_t local_bytes() const { return local_bytes_; }
  [[nodiscard]] size_t buffer_bytes() const { return buffer_bytes_; }  // Of all that exist.

  // The first call loads or compiles it. Calls take turns, since not every driver's compiler can
  // work on two threads at once.
  cl_program program(const ProgramSource& source);

 private:
  friend class Buffer;

  [[nodiscard]] OwnedProgram build(const ProgramSource& source) const;
  [[nodiscard]] OwnedProgram load_binary(const std::string& binary,
                                         const std::string& options) const;
  [[nodiscard]] OwnedProgram compile(const std::string& text, const std::string& options) const;

  ListedDevice listed_;
  bool wants_gpu_kernels_;
  size_t local_bytes_;
  KernelCache cache_;
  Owned<cl_context, clReleaseContext> context_;
  std::atomic<size_t> buffer_bytes_ = 0;
  std::mutex mutex_;
  std::map<ProgramSource, OwnedProgram> programs_;
};

// Memory on the device, which grows as it is needed and is kept from unit to unit.
class Buffer {
 public:
  explicit Buffer(Device& device) : device_(&device) {}
  Buffer(Buffer&&) = default;
  ~Buffer() { release(); }

  // What it held is lost. See Queue::reserve.
  void allocate(size_t bytes);

  // Null until it is allocated.
  [[nodiscard]] cl_mem handle() const { return memory_.get(); }
  [[nodiscard]] size_t size_bytes() const { return memory_ ? size_bytes_ : 0; }

 private:
  void release();

  Device* device_;
  Owned<cl_mem, clReleaseMemObject> memory_;
  size_t size_bytes_ = 0;
};

}  // namespace chirpgrid::opencl
