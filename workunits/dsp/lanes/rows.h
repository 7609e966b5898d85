// The layout of data in the float32 screens: sixteen neighbours side by side, one in each SIMD
// lane.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "common/huge_pages.h"

namespace chirpgrid::cpu {

inline constexpr uint32_t kRowLanes = 16;

template <class T>
struct alignas(kRowLanes * sizeof(T)) RowOf : std::array<T, kRowLanes> {};

using Row = RowOf<float>;  // One cache line.

struct ComplexRow {
  Row real;
  Row imag;
};

// Buffers never shrink, so that they are not cleared again for each pair. Growing loses the
// contents.
template <class T, class Allocator>
T* at_least(std::vector<T, Allocator>& buffer, size_t size) {
  if (buffer.size() < size) buffer = std::vector<T, Allocator>(size);
  return buffer.data();
}

inline float* floats(Row* rows) { return reinterpret_cast<float*>(rows); }

inline float* at_least_floats(std::vector<Row>& buffer, size_t size) {
  return floats(at_least(buffer, (size + kRowLanes - 1) / kRowLanes));
}

// Asks for huge pages. A pair's samples and series are walked with long strides, so with small ones
// nearly every step misses the TLB. It leaves the memory as it finds it.
template <class T>
struct HugePageAllocator {
  using value_type = T;
  static constexpr std::align_val_t kHugePageBytes{2 << 20};

  T* allocate(size_t count) {
    void* memory = ::operator new(count * sizeof(T), kHugePageBytes);
    prefer_huge_pages(memory, count * sizeof(T));
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t /*count*/) { ::operator delete(memory, kHugePageBytes); }
  void construct(T* place) { ::new (place) T; }
  bool operator==(const HugePageAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace chirpgrid::cpu
