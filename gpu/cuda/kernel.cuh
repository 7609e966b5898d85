// Small pieces that all kernels use.

#pragma once

#include <cstdint>
#include <map>

#include "gpu/cuda/block_limits.h"
#include "gpu/cuda/runtime.h"

// Cards before Volta lack this. There, a kernel that takes its job's address gets a copy.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#undef __grid_constant__
#define __grid_constant__
#endif

namespace chirpgrid::cuda {

inline constexpr uint32_t kWarp = 32;
inline constexpr uint32_t kAllLanes = 0xFFFFFFFF;
inline constexpr float kPi = 3.14159265358979323846F;

__host__ __device__ constexpr uint32_t divide_up(uint32_t total, uint32_t part) {
  return (total + part - 1) / part;
}

// A kernel must ask for more than 48 KiB. Its allowance never shrinks, since graphs may rely on it.
inline void allow_shared_memory(const void* kernel, size_t bytes) {
  static std::map<const void*, size_t> allowed;
  if (bytes <= 48 * 1024 || bytes <= allowed[kernel]) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(bytes)),
        "give a kernel its shared memory");
  allowed[kernel] = bytes;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, size_t shared_bytes,
            cudaStream_t stream, const Arguments&... arguments) {
  allow_shared_memory(reinterpret_cast<const void*>(kernel), shared_bytes);
  kernel<<<blocks, threads, shared_bytes, stream>>>(arguments...);
  check(cudaGetLastError(), "launch a kernel");
}

template <class T>
__device__ T* dynamic_shared() {
  extern __shared__ uint4 shared_memory[];
  return reinterpret_cast<T*>(shared_memory);
}

__device__ inline uint32_t lane_index() { return threadIdx.x % kWarp; }

template <class T>
__device__ T warp_sum(T value) {
  for (uint32_t step = kWarp / 2; step > 0; step /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, step);
  }
  return value;
}

__device__ inline float warp_max(float value) {
  for (uint32_t step = kWarp / 2; step > 0; step /= 2) {
    value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, step));
  }
  return value;
}

}  // namespace chirpgrid::cuda
