// Owners for CUDA's resources, and checks for its calls.

#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "gpu/device_error.h"

namespace chirpgrid::cuda {

inline void check(cudaError_t status, std::string_view purpose) {
  if (status == cudaSuccess) return;
  const bool lacks_code = status == cudaErrorNoKernelImageForDevice ||
                          status == cudaErrorUnsupportedPtxVersion ||
                          status == cudaErrorJitCompilerNotFound;
  throw DeviceError(
      "CUDA could not " + std::string(purpose) + ": " + cudaGetErrorString(status) + " (error " +
      std::to_string(status) + ")" +
      (lacks_code ? ". Build for this card: CHIRPGRID_CUDA_ARCHITECTURES=all ./run build" : ""));
}

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* resource) const noexcept {
    kRelease(resource);
  }
};

// These two start uninitialised, and point to their first element.
template <class T>
using DeviceArray = std::unique_ptr<T, Releaser<cudaFree>>;
template <class T>
using PinnedArray = std::unique_ptr<T, Releaser<cudaFreeHost>>;
using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Releaser<cudaStreamDestroy>>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Releaser<cudaEventDestroy>>;

template <class T>
DeviceArray<T> make_device_array(size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)),
        "take " + std::to_string(count * sizeof(T) >> 20) +
            " MiB of the card's memory (close other GPU programs)");
  return DeviceArray<T>(static_cast<T*>(memory));
}

template <class T>
PinnedArray<T> make_pinned_array(size_t count) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, count * sizeof(T)), "pin host memory");
  return PinnedArray<T>(static_cast<T*>(memory));
}

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return Stream(stream);
}

// A wait for it sleeps rather than spins.
inline Event make_event(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags | cudaEventBlockingSync), "create an event");
  return Event(event);
}

inline void record(const Event& event, cudaStream_t stream) {
  check(cudaEventRecord(event.get(), stream), "record an event");
}

inline double seconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  check(cudaEventSynchronize(end.get()), "finish its work");
  check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "time its work");
  return milliseconds / 1e3;
}

template <class T>
void copy_async(T* to, const T* from, size_t count, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream), "copy memory");
}

template <class T>
void zero_async(T* array, size_t count, cudaStream_t stream) {
  check(cudaMemsetAsync(array, 0, count * sizeof(T), stream), "clear memory");
}

// Hands out pieces of one allocation, so that nothing is allocated while searching.
class Arena {
 public:
  static constexpr size_t kAlignment = 256;

  Arena(std::byte* memory, size_t size_bytes) : next_(memory), left_bytes_(size_bytes) {}

  template <class T>
  T* take(size_t count) {
    const size_t bytes = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > left_bytes_) throw DeviceError("the unit needs more GPU memory than was set aside");
    left_bytes_ -= bytes;
    next_ += bytes;
    return reinterpret_cast<T*>(next_ - bytes);
  }

 private:
  std::byte* next_;
  size_t left_bytes_;
};

}  // namespace chirpgrid::cuda
