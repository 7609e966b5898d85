// Owners for OpenCL's objects, and checks for its calls.

#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "gpu/device_error.h"

namespace chirpgrid::opencl {

// Every kernel has work-groups of this size, which all GPUs with OpenCL 1.2 offer.
inline constexpr uint32_t kGroupItems = 128;

constexpr size_t divide_up(size_t total, size_t part) { return (total + part - 1) / part; }

inline void check(cl_int status, std::string_view purpose) {
  if (status == CL_SUCCESS) return;
  const bool lacks_room = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                          status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  throw DeviceError("OpenCL could not " + std::string(purpose) + " (error " +
                    std::to_string(status) + ")" +
                    (lacks_room ? ": it has too little memory. Close other GPU programs" : ""));
}

template <auto kRelease>
struct Releaser {
  void operator()(auto* object) const noexcept { kRelease(object); }
};

template <class Handle, auto kRelease>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<kRelease>>;

using OwnedEvent = Owned<cl_event, clReleaseEvent>;
using OwnedProgram = Owned<cl_program, clReleaseProgram>;

// Calls a function that makes an object and has a status as its last argument.
template <class Make, class... Arguments>
auto make_checked(std::string_view purpose, Make make, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* made = make(arguments..., &status);
  check(status, purpose);
  return made;
}

// These two call one of the clGet...Info functions, given all but its last three arguments.

template <class T>
T ask_value(auto get, auto... arguments) {
  T value{};
  check(get(arguments..., sizeof value, &value, nullptr), "answer a query");
  return value;
}

std::string ask_text(auto get, auto... arguments) {
  size_t size = 0;
  check(get(arguments..., 0, nullptr, &size), "answer a query");
  std::string text(size, '\0');
  if (size > 0) check(get(arguments..., size, text.data(), nullptr), "answer a query");
  return text.substr(0, text.find('\0'));
}

}  // namespace chirpgrid::opencl
