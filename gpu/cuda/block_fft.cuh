// Transforms of 32 to 16384 points by the threads of one block, with the exponent's sign positive.
//
// Thread t of a transform's N / 32 holds the points t + e * N / 32, for e < 32, both before and
// after. There are up to three Stockham passes, of radix 32 or what is left. Each is a tree of
// radix-2 butterflies in registers with the twiddle factors folded in, at 6 multiply-adds a
// butterfly and one sine and cosine for two points. Between passes the points go through shared
// memory.

#pragma once

#include "gpu/cuda/kernel.cuh"

namespace chirpgrid::cuda {

using Points = float2[kPointsPerThread];

__device__ inline float2 times(float2 a, float2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// a + w * b
__device__ inline float2 plus_product(float2 a, float2 w, float2 b) {
  return {fmaf(w.x, b.x, fmaf(-w.y, b.y, a.x)), fmaf(w.x, b.y, fmaf(w.y, b.x, a.y))};
}

__device__ inline float power_of(float2 a) { return a.x * a.x + a.y * a.y; }

// Good to 4e-7 from -pi to pi.
__device__ inline float2 phasor(float radians) { return {__cosf(radians), __sinf(radians)}; }

// A phase that is quadratic in a small whole number. It reaches a million turns, so it is kept in
// fixed point: 64 bits for the three coefficients, 32 from there on.
class QuadraticPhase {
 public:
  __device__ QuadraticPhase(uint64_t constant, uint64_t linear, uint64_t quadratic)
      : constant_(top_half(constant)), linear_(top_half(linear)), quadratic_(top_half(quadratic)) {}

  [[nodiscard]] __device__ float2 phasor_at(int d) const {
    const auto turns = static_cast<int32_t>(constant_ + linear_ * d + quadratic_ * (d * d));
    return phasor(static_cast<float>(turns) * (kPi * 0x1p-31F));
  }

 private:
  __device__ static uint32_t top_half(uint64_t turns) {
    return static_cast<uint32_t>((turns + (1U << 31)) >> 32);
  }

  uint32_t constant_;
  uint32_t linear_;
  uint32_t quadratic_;
};

// Turns point e, which is sample first + e * stride, by chirp * sample^2.
__device__ inline void dechirp(Points& points, uint64_t chirp, uint32_t first, uint32_t stride) {
  constexpr int kMiddle = kPointsPerThread / 2;
  const uint32_t middle = first + kMiddle * stride;
  const uint64_t slope = chirp * middle;
  const QuadraticPhase phase(slope * middle, slope * (2 * stride), chirp * (stride * stride));
#pragma unroll
  for (int e = 0; e < kPointsPerThread; ++e) {
    points[e] = times(points[e], phase.phasor_at(e - kMiddle));
  }
}

__host__ __device__ constexpr int reverse_bits(int index, int size) {
  int reversed = 0;
  for (int bit = 1; bit < size; bit *= 2) reversed = 2 * reversed + ((index & bit) != 0 ? 1 : 0);
  return reversed;
}

// Joins transforms of kSize / 2 points into ones of kSize, and so on up to kRadix.
template <int kRadix, bool kShifted, int kSize = 2>
__device__ __forceinline__ void join_halves(float2 (&a)[kRadix], float shift) {
  constexpr float kCosines[] = {
      1.0F,        0.98078528F, 0.92387953F, 0.83146961F, 0.70710678F,
      0.55557023F, 0.38268343F, 0.19509032F, 0.0F};  // Of 32nds of a turn.
  constexpr int kQuarter = kSize >= 4 ? kSize / 4 : 1;
#pragma unroll
  for (int k = 0; k < kSize / 2; ++k) {
    const int step = k % kQuarter;
    const float2 w = kShifted
                         ? phasor(fmaf(shift, 2 * kPi / kSize, 2 * kPi * step / kSize))
                         : float2{kCosines[32 * step / kSize], kCosines[8 - 32 * step / kSize]};
#pragma unroll
    for (int i = k; i < kRadix; i += kSize) {
      const float2 even = a[i];
      float2 odd = a[i + kSize / 2];
      if (k >= kQuarter) odd = {-odd.y, odd.x};
      if (!kShifted && step == 0) {
        a[i] = {even.x + odd.x, even.y + odd.y};
        a[i + kSize / 2] = {even.x - odd.x, even.y - odd.y};
      } else {
        a[i] = plus_product(even, w, odd);
        a[i + kSize / 2] = {fmaf(2, even.x, -a[i].x), fmaf(2, even.y, -a[i].y)};
      }
    }
  }
  if constexpr (kSize < kRadix) join_halves<kRadix, kShifted, 2 * kSize>(a, shift);
}

// In place on x[r] = points[first + r * 32 / kRadix]:
// X[k] = sum of x[r] * exp(2 pi i * r * (k + shift) / kRadix), for a shift from 0 to 1.
template <int kRadix, bool kShifted>
__device__ __forceinline__ void butterfly(Points& points, int first, float shift) {
  constexpr int kStride = kPointsPerThread / kRadix;
  float2 a[kRadix];
#pragma unroll
  for (int r = 0; r < kRadix; ++r) a[r] = points[first + reverse_bits(r, kRadix) * kStride];
  join_halves<kRadix, kShifted>(a, shift);
#pragma unroll
  for (int k = 0; k < kRadix; ++k) points[first + k * kStride] = a[k];
}

// A thread's place among the block's transforms.
struct Seat {
  uint32_t column;  // Which transform.
  uint32_t thread;
  float shift = 0;  // With kShifted, the transform gives the bins k + shift.
};

enum class Exchange {
  kBlock,
  kInWarp,       // Each transform's threads are in one warp.
  kBlockHalves,  // Real and imaginary parts take turns, in half the memory.
};

// A column takes kLength * 33 / 32 values of shared memory, which puts a warp's accesses in
// different banks. kColumnPadding does the same for threads that sit side by side in columns.
template <int kLength, int kColumnPadding, Exchange kExchange>
struct BlockFft {
  static constexpr int kThreads = kLength / kPointsPerThread;
  static constexpr int kColumnStride = 33 * kThreads + kColumnPadding;
  static constexpr size_t kColumnBytes =
      kColumnStride * (kExchange == Exchange::kBlockHalves ? sizeof(float) : sizeof(float2));

  // A thread may change seats on the way, to load and to store in different orders.
  template <bool kShifted>
  __device__ __forceinline__ static void transform(Points& points, Seat before, Seat after) {
    butterfly<32, kShifted>(points, 0, before.shift);
    if constexpr (kLength > 32) {
      exchange<1>(points, before.column * kColumnStride + 33 * before.thread, after);
      pass<32, (kLength >= 1024 ? 32 : kLength / 32)>(points, after);
    }
    if constexpr (kLength > 1024) {
      synchronize();
      exchange<33>(points,
                   after.column * kColumnStride + after.thread / 32 * 33 * 32 + after.thread % 32,
                   after);
      pass<1024, kLength / 1024>(points, after);
    }
  }

  __device__ static void synchronize() {
    if constexpr (kExchange == Exchange::kInWarp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

 private:
  // kDone is the length of the transforms that the earlier passes have made.
  template <int kDone, int kRadix>
  __device__ __forceinline__ static void pass(Points& points, Seat seat) {
    const float first = static_cast<float>(seat.thread % kDone) + seat.shift;
#pragma unroll
    for (int u = 0; u < kPointsPerThread / kRadix; ++u) {
      butterfly<kRadix, true>(points, u, fmaf(first, 1.0F / kDone, 1.0F * u * kThreads / kDone));
    }
  }

  template <int kWriteStride, class Value, class Part>
  __device__ __forceinline__ static void move(Points& points, uint32_t write_at, Seat seat,
                                              Part part) {
    Value* to = dynamic_shared<Value>() + write_at;
    const Value* from =
        dynamic_shared<Value>() + seat.column * kColumnStride + seat.thread + seat.thread / 32;
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e) to[e * kWriteStride] = part(points[e]);
    synchronize();
#pragma unroll
    for (int e = 0; e < kPointsPerThread; ++e) part(points[e]) = from[e * kThreads * 33 / 32];
  }

  template <int kWriteStride>
  __device__ __forceinline__ static void exchange(Points& points, uint32_t write_at, Seat seat) {
    if constexpr (kExchange == Exchange::kBlockHalves) {
      move<kWriteStride, float>(points, write_at, seat, [](float2& p) -> float& { return p.x; });
      synchronize();
      move<kWriteStride, float>(points, write_at, seat, [](float2& p) -> float& { return p.y; });
    } else {
      move<kWriteStride, float2>(points, write_at, seat, [](float2& p) -> float2& { return p; });
    }
  }
};

}  // namespace chirpgrid::cuda
