// Work on its way to the device, in order. Each screener has a queue and kernels of its own, for
// one thread. Methods throw DeviceError.

#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "gpu/launch_pace.h"
#include "gpu/measurements.h"
#include "gpu/opencl/device.h"

namespace chirpgrid::opencl {

// It is compiled when it is first launched.
class Kernel {
 public:
  // Its time counts towards `stage` in the benchmark.
  Kernel(Device& device, ProgramSource source, const char* name, const char* stage)
      : device_(device), source_(std::move(source)), name_(name), stage_(stage) {}

  [[nodiscard]] bool is_loaded() const { return kernel_ != nullptr; }
  cl_kernel handle();
  [[nodiscard]] const char* name() const { return name_; }
  [[nodiscard]] const char* stage() const { return stage_; }

 private:
  Device& device_;
  ProgramSource source_;
  const char* name_;
  const char* stage_;
  Owned<cl_kernel, clReleaseKernel> kernel_;
};

struct Grid {
  size_t groups = 0;  // Of kGroupItems.
  // Of all groups. If it is given, a launch that would take too long is queued in parts.
  double operations = 0;
};

// As a kernel's argument, for a pointer to local memory.
struct LocalBytes {
  size_t count;
};

class Queue {
 public:
  explicit Queue(Device& device);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] double launch_operations() const { return pace_.launch_operations(); }

  // An argument is a Buffer, LocalBytes, or a value of the size that the kernel declares.
  template <class... Arguments>
  void launch(Kernel& kernel, Grid grid, const Arguments&... arguments) {
    if (!kernel.is_loaded()) load(kernel);
    cl_uint index = 0;
    (set_argument(kernel, index++, arguments), ...);
    enqueue(kernel, grid);
  }

  // Makes room in a buffer that only this queue uses. If it has to grow, what it held is lost.
  template <class T>
  void reserve(Buffer& buffer, size_t count) {
    if (buffer.handle() != nullptr && buffer.size_bytes() >= count * sizeof(T)) return;
    finish();  // A driver may spin until the old memory is free.
    buffer.allocate(count * sizeof(T));
  }

  // These two make room in the buffer. The first has taken the values by the time that it returns.
  template <class T>
  void write(Buffer& to, std::span<const T> values) {
    reserve<T>(to, values.size());
    write_bytes(to, std::as_bytes(values));
  }
  template <class T>
  void zero(Buffer& buffer, size_t count) {
    reserve<T>(buffer, count);
    zero_bytes(buffer, count * sizeof(T));
  }
  void copy(const Buffer& from, const Buffer& to, size_t bytes);

  // It first waits for all that is queued.
  template <class T>
  std::vector<T> read(const Buffer& from, size_t count) {
    std::vector<T> values(count);
    read_bytes(from, std::as_writable_bytes(std::span(values)));
    return values;
  }

  // Lets the device start on what is queued.
  void flush();
  // Sleeps until all is done.
  void finish() { finish_since(Clock::now()); }

  // Waits for what `work` queues, and sizes later launches by the time that it took.
  void run_paced(double operations, const std::function<void()>& work);
  // Adds the times of the launches that `work` queues.
  void time_stages(const std::function<void()>& work, Measurements& totals);
  // The device's time for what `work` queues, in the quickest of a few runs.
  double least_seconds(const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;
  using OwnedQueue = Owned<cl_command_queue, clReleaseCommandQueue>;

  static void set_bytes(Kernel& kernel, cl_uint index, size_t size, const void* value);
  static void set_argument(Kernel& kernel, cl_uint index, const Buffer& buffer);
  static void set_argument(Kernel& kernel, cl_uint index, LocalBytes bytes) {
    set_bytes(kernel, index, bytes.count, nullptr);
  }
  template <class T>
  requires std::is_trivially_copyable_v<T>
  static void set_argument(Kernel& kernel, cl_uint index, const T& value) {
    set_bytes(kernel, index, sizeof value, &value);
  }

  [[nodiscard]] OwnedQueue open(cl_command_queue_properties properties) const;
  void load(Kernel& kernel);
  void enqueue(Kernel& kernel, Grid grid);
  void finish_since(Clock::time_point start);
  void keep_for_timing(const char* stage, cl_event event);
  void write_bytes(const Buffer& to, std::span<const std::byte> bytes);
  void zero_bytes(const Buffer& buffer, size_t bytes);
  void read_bytes(const Buffer& from, std::span<std::byte> bytes);

  Device& device_;
  OwnedQueue queue_;
  LaunchPace pace_;
  Clock::duration loading_time_{};
  std::array<double, 2> recent_speeds_{};  // In operations a second.
  bool busy_ = false;
  bool timing_ = false;
  std::vector<std::pair<const char*, OwnedEvent>> timed_;  // By stage.
};

}  // namespace chirpgrid::opencl
