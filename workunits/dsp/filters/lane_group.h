// The split's kernels lay their data out in groups of eight SIMD lanes, whatever the machine has.
// A wider vector holds two groups, and a narrower one a part of a group.

#pragma once

namespace chirpgrid::split {

inline constexpr int kGroupLanes = 8;
// A kernel may work on so many at once. Its workspace has room for that on any machine.
inline constexpr int kMostGroupsAtOnce = 2;
using FloatX8 = float __attribute__((vector_size(kGroupLanes * sizeof(float))));

struct alignas(64) ComplexX8 {
  FloatX8 real;
  FloatX8 imag;
};

}  // namespace chirpgrid::split
