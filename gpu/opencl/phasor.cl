// Complex arithmetic. Angles are in 2^-32 of a turn, so they wrap exactly.

#include "gpu/opencl/kernel.cl"

INLINE float2 times(float2 a, float2 b) {
  return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

INLINE float2 conjugate(float2 a) { return (float2)(a.x, -a.y); }

INLINE float power_of(float2 a) { return a.x * a.x + a.y * a.y; }

// exp(2 pi i turns), good to 3e-7 with or without fused multiply-adds. OpenCL bounds no error of
// native_sin, and its sinpi is several times slower. These are minimax fits over half a turn.
INLINE float2 phasor(uint turns) {
  const float x = convert_float(as_int(turns << 1)) * 0x1p-31F;
  const float s = x * x;
  const float sine =
      x * (1.57079625F +
           s * (-0.645963371F + s * (0.0796884820F + s * (-0.00467222789F + s * 0.000150820561F))));
  const float cosine =
      1 + s * (-1.23369884F + s * (0.253653198F + s * (-0.0208139662F + s * 0.000859689957F)));
  const uint sign = (turns + 0x40000000U) & 0x80000000U;
  return as_float2(as_uint2((float2)(cosine, sine)) ^ sign);
}

// From 2^-64 of a turn.
INLINE uint rounded_turns(ulong turns) { return (turns + 0x80000000UL) >> 32; }
