// Complex arithmetic on vectors.

#if defined(CHIRPGRID_CPU_COMPLEX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_CPU_COMPLEX_INL_H
#undef CHIRPGRID_CPU_COMPLEX_INL_H
#else
#define CHIRPGRID_CPU_COMPLEX_INL_H
#endif

#include <complex>

#include "workunits/dsp/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

struct Complexes {
  Floats real;
  Floats imag;
};

HWY_INLINE Complexes load(const ComplexRow& row, uint32_t lane) {
  return {load(row.real, lane), load(row.imag, lane)};
}
HWY_INLINE void store(Complexes value, ComplexRow& row, uint32_t lane) {
  store(value.real, row.real, lane);
  store(value.imag, row.imag, lane);
}

HWY_INLINE Complexes all(const std::complex<float>& value) {
  return {all(value.real()), all(value.imag())};
}

// Into the second-level cache.
HWY_INLINE void prefetch(const Complexes* place) {
  __builtin_prefetch(&place->real, 0, 2);
  if (sizeof(*place) > sizeof(Row)) __builtin_prefetch(&place->imag, 0, 2);
}

HWY_INLINE Complexes operator+(Complexes a, Complexes b) {
  return {a.real + b.real, a.imag + b.imag};
}
HWY_INLINE Complexes operator-(Complexes a, Complexes b) {
  return {a.real - b.real, a.imag - b.imag};
}
HWY_INLINE Complexes operator*(Complexes a, Complexes b) {
  return {hn::NegMulAdd(a.imag, b.imag, a.real * b.real),
          hn::MulAdd(a.imag, b.real, a.real * b.imag)};
}
HWY_INLINE Complexes operator*(Complexes a, const std::complex<float>& b) { return a * all(b); }
HWY_INLINE Complexes operator*(Complexes a, float b) { return {a.real * all(b), a.imag * all(b)}; }
// The compiler folds this negation into the next addition, which it cannot do with hn::Neg.
HWY_INLINE Complexes times_minus_i(Complexes a) { return {a.imag, all(-0.0F) - a.real}; }
HWY_INLINE Floats power(Complexes a) { return hn::MulAdd(a.imag, a.imag, a.real * a.real); }

using PhaseTag = hn::RebindToUnsigned<FloatTag>;
using Phases = hn::Vec<PhaseTag>;
inline constexpr PhaseTag kPhases;

// hn::Iota is built through memory each time, which stalls.
HWY_INLINE Phases lane_numbers() {
  static constexpr RowOf<uint32_t> kNumbers{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
  return hn::Load(kPhases, kNumbers.data());
}

// exp(2 pi i phase / 2^32), to within 3e-7. Chebyshev polynomials cover a quarter turn either side
// of 0, and the other half of the circle is the negative of that.
HWY_INLINE Complexes phasor(Phases phase) {
  const auto doubled = hn::BitCast(hn::RebindToSigned<FloatTag>(), phase + phase);
  const Floats x = hn::ConvertTo(kFloats, doubled) * all(0x1p-31F);
  const Floats xx = x * x;

  Floats sine = hn::MulAdd(xx, all(0.000151671704F), all(-0.00467414384F));
  sine = hn::MulAdd(xx, sine, all(0.0796899183F));
  sine = hn::MulAdd(xx, sine, all(-0.64596376F));
  sine = hn::MulAdd(xx, sine, all(1.57079632F)) * x;
  Floats cosine = hn::MulAdd(xx, all(0.000858134467F), all(-0.0208105152F));
  cosine = hn::MulAdd(xx, cosine, all(0.253650674F));
  cosine = hn::MulAdd(xx, cosine, all(-1.2336982F));
  cosine = hn::MulAdd(xx, cosine, all(0.999999953F));

  const Floats sign =
      hn::And(hn::BitCast(kFloats, phase + hn::Set(kPhases, 1U << 30)), hn::SignBit(kFloats));
  return {hn::Xor(cosine, sign), hn::Xor(sine, sign)};
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
