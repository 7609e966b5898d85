#include "gpu/opencl/queue.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

namespace chirpgrid::opencl {
namespace {

using Seconds = std::chrono::duration<double>;

// Assumed until the device has been timed. It is that of a small integrated GPU.
constexpr double kFirstOperationsPerS = 2e10;
// A CPU holds up no display.
constexpr double kCpuLaunchSeconds = 0.1;
// A smaller launch would leave compute units idle, and end no sooner.
constexpr size_t kLeastGroupsAUnit = 8;

double seconds_of(cl_event event) {
  const auto nanoseconds = [&](cl_profiling_info moment) {
    return ask_value<cl_ulong>(clGetEventProfilingInfo, event, moment);
  };
  return 1e-9 * static_cast<double>(nanoseconds(CL_PROFILING_COMMAND_END) -
                                    nanoseconds(CL_PROFILING_COMMAND_START));
}

void add_launch(Measurements& totals, std::string_view name, double seconds) {
  auto stage = std::ranges::find(totals.stages, name, &StageTime::name);
  if (stage == totals.stages.end()) stage = totals.stages.insert(stage, {std::string(name)});
  stage->seconds += seconds;
  totals.longest_launch_seconds = std::max(totals.longest_launch_seconds, seconds);
}

}  // namespace

cl_kernel Kernel::handle() {
  if (!kernel_) {
    kernel_.reset(make_checked(std::string("load the kernel ") + name_, clCreateKernel,
                               device_.program(source_), name_));
  }
  return kernel_.get();
}

Queue::Queue(Device& device)
    : device_(device),
      queue_(open(0)),
      pace_(kFirstOperationsPerS, device.is_gpu() ? kGpuLaunchSeconds : kCpuLaunchSeconds) {}

Queue::OwnedQueue Queue::open(cl_command_queue_properties properties) const {
  return OwnedQueue(make_checked("open a queue", clCreateCommandQueue, device_.context(),
                                 device_.handle(), properties));
}

void Queue::set_bytes(Kernel& kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = clSetKernelArg(kernel.handle(), index, size, value);
  if (status != CL_SUCCESS) check(status, std::string("pass arguments to ") + kernel.name());
}

void Queue::set_argument(Kernel& kernel, cl_uint index, const Buffer& buffer) {
  cl_mem memory = buffer.handle();
  set_bytes(kernel, index, sizeof(cl_mem), &memory);
}

void Queue::load(Kernel& kernel) {
  finish();  // Work that went on meanwhile would seem to take no time.
  const auto start = Clock::now();
  kernel.handle();
  loading_time_ += Clock::now() - start;
}

void Queue::enqueue(Kernel& kernel, Grid grid) {
  const auto parts = static_cast<size_t>(std::ceil(grid.operations / pace_.launch_operations()));
  const size_t most_parts = grid.groups / (kLeastGroupsAUnit * device_.compute_units());
  const size_t part = divide_up(grid.groups, std::max<size_t>(std::min(parts, most_parts), 1));
  const size_t group_items = kGroupItems;
  for (size_t first = 0; first < grid.groups; first += part) {
    const size_t offset = first * group_items;
    const size_t items = std::min(part, grid.groups - first) * group_items;
    cl_event event = nullptr;
    const cl_int status =
        clEnqueueNDRangeKernel(queue_.get(), kernel.handle(), 1, &offset, &items, &group_items, 0,
                               nullptr, timing_ ? &event : nullptr);
    if (status != CL_SUCCESS) check(status, std::string("launch ") + kernel.name());
    keep_for_timing(kernel.stage(), event);
  }
}

void Queue::keep_for_timing(const char* stage, cl_event event) {
  busy_ = true;
  if (event != nullptr) timed_.emplace_back(stage, OwnedEvent(event));
}

void Queue::write_bytes(const Buffer& to, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  finish();
  check(clEnqueueWriteBuffer(queue_.get(), to.handle(), CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                             nullptr, nullptr),
        "copy to the device");
}

void Queue::zero_bytes(const Buffer& buffer, size_t bytes) {
  if (bytes == 0) return;
  const cl_uint zero = 0;
  busy_ = true;
  check(clEnqueueFillBuffer(queue_.get(), buffer.handle(), &zero, sizeof zero, 0,
                            divide_up(bytes, sizeof zero) * sizeof zero, 0, nullptr, nullptr),
        "clear memory");
}

void Queue::copy(const Buffer& from, const Buffer& to, size_t bytes) {
  cl_event event = nullptr;
  check(clEnqueueCopyBuffer(queue_.get(), from.handle(), to.handle(), 0, 0, bytes, 0, nullptr,
                            timing_ ? &event : nullptr),
        "copy memory");
  keep_for_timing("Copies", event);
}

void Queue::read_bytes(const Buffer& from, std::span<std::byte> bytes) {
  finish();
  if (bytes.empty()) return;
  check(clEnqueueReadBuffer(queue_.get(), from.handle(), CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                            nullptr, nullptr),
        "copy from the device");
}

void Queue::flush() { check(clFlush(queue_.get()), "start its work"); }

// NVIDIA's driver spins in every call that waits, so this asks now and then instead. The naps grow
// with the wait, which bounds both the time lost and the number of wakings.
void Queue::finish_since(Clock::time_point start) {
  using namespace std::chrono_literals;
  if (!std::exchange(busy_, false)) return;
  cl_event marked = nullptr;
  check(clEnqueueMarkerWithWaitList(queue_.get(), 0, nullptr, &marked), "mark its work");
  const OwnedEvent marker(marked);
  flush();
  for (;;) {
    const auto status =
        ask_value<cl_int>(clGetEventInfo, marked, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status <= CL_COMPLETE) return check(status, "run the search's kernels");
    std::this_thread::sleep_for(
        std::clamp<std::chrono::nanoseconds>((Clock::now() - start) / 8, 100us, 2ms));
  }
}

// Each waking costs the host tens of microseconds. So while the speed is steady, most of the wait
// is one sleep.
void Queue::run_paced(double operations, const std::function<void()>& work) {
  constexpr double kSleptShare = 0.75;
  constexpr double kSteadyRatio = 1.25;  // Under 1 / kSleptShare, so sleeping too long ends it.
  const Clock::time_point start = Clock::now();
  loading_time_ = {};
  work();
  const auto [slower, faster] = std::minmax(recent_speeds_[0], recent_speeds_[1]);
  if (faster < kSteadyRatio * slower) {
    flush();
    std::this_thread::sleep_until(start + Seconds(kSleptShare * operations / faster));
  }
  finish_since(start);
  const Seconds time = Clock::now() - start - loading_time_;
  pace_.note(operations, time);
  recent_speeds_ = {recent_speeds_[1], operations / time.count()};
}

void Queue::time_stages(const std::function<void()>& work, Measurements& totals) {
  finish();
  OwnedQueue usual = std::exchange(queue_, open(CL_QUEUE_PROFILING_ENABLE));
  timing_ = true;
  work();
  finish();
  timing_ = false;
  for (const auto& [stage, event] : std::exchange(timed_, {})) {
    add_launch(totals, stage, seconds_of(event.get()));
  }
  queue_ = std::move(usual);
}

double Queue::least_seconds(const std::function<void()>& work) {
  double least = INFINITY;
  for (int run = 0; run < 5; ++run) {
    Measurements times;
    time_stages(work, times);
    double seconds = 0;
    for (const StageTime& stage : times.stages) seconds += stage.seconds;
    least = std::min(least, seconds);
  }
  return least;
}

}  // namespace chirpgrid::opencl
