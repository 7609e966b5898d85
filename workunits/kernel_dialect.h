// Some arithmetic must be the same on every device, so it is written once, in what C++, CUDA and
// OpenCL C have in common. Such a header hides the rest from OpenCL with `#ifdef __cplusplus`.
// These are the words that C++ lacks for it, and gpu/opencl/kernel.cl has those that OpenCL C
// lacks.

#pragma once

#include <cmath>
#include <cstdint>

#include "workunits/host_device.h"

#define CHIRPGRID_CONSTANT inline constexpr

namespace chirpgrid {

using std::fmax;
using std::log;
using std::sqrt;

CHIRPGRID_HOST_DEVICE constexpr float convert_float(uint32_t value) {
  return static_cast<float>(value);
}
CHIRPGRID_HOST_DEVICE constexpr int32_t convert_int(int64_t value) {
  return static_cast<int32_t>(value);
}
CHIRPGRID_HOST_DEVICE constexpr uint32_t convert_uint(uint64_t value) {
  return static_cast<uint32_t>(value);
}

}  // namespace chirpgrid
