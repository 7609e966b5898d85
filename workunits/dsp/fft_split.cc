#include "workunits/dsp/fft_split.h"

#include <numbers>
#include <type_traits>
#include <vector>

#include "workunits/dsp/fft_plans.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/dsp/fft_split.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Between stages, a vector's real parts lie before its imaginary ones, which saves shuffles.
template <class Real>
struct Points {
  using Tag = hn::CappedTag<Real, 16>;
  hn::Vec<Tag> real;
  hn::Vec<Tag> imag;

  static Points load(const Real* from, bool interleaved) {
    Points loaded{hn::LoadU(Tag(), from), hn::LoadU(Tag(), from + hn::Lanes(Tag()))};
    if (interleaved) hn::LoadInterleaved2(Tag(), from, loaded.real, loaded.imag);
    return loaded;
  }
  void store(Real* to, bool interleaved) const {
    if (interleaved) return hn::StoreInterleaved2(real, imag, Tag(), to);
    hn::StoreU(real, Tag(), to);
    hn::StoreU(imag, Tag(), to + hn::Lanes(Tag()));
  }
  [[nodiscard]] Points plus(Points b) const {
    return {hn::Add(real, b.real), hn::Add(imag, b.imag)};
  }
  [[nodiscard]] Points minus(Points b) const {
    return {hn::Sub(real, b.real), hn::Sub(imag, b.imag)};
  }
  [[nodiscard]] Points times(Points b) const {
    return {hn::NegMulAdd(imag, b.imag, hn::Mul(real, b.real)),
            hn::MulAdd(imag, b.real, hn::Mul(real, b.imag))};
  }
};

template <class Real>
struct Stage {
  const Real* in;
  Real* out;
  size_t quarter;
  const Real* twiddles;  // `quarter` cosines, then as many sines.
  Real sign;
  bool first;
  bool last;
};

// Turns a transform into four of a quarter the size.
template <class Real>
HWY_INLINE void split_in_four(const Stage<Real> stage) {
  using P = Points<Real>;
  const typename P::Tag tag;
  const auto sign = hn::Set(tag, stage.sign);
  const size_t step = 2 * stage.quarter;
  for (size_t i = 0; i < stage.quarter; i += hn::Lanes(tag)) {
    const P a = P::load(stage.in + 2 * i, stage.first);
    const P b = P::load(stage.in + 2 * i + step, stage.first);
    const P c = P::load(stage.in + 2 * i + 2 * step, stage.first);
    const P d = P::load(stage.in + 2 * i + 3 * step, stage.first);
    const P turned{hn::Mul(sign, hn::Sub(d.imag, b.imag)), hn::Mul(sign, hn::Sub(b.real, d.real))};
    const P once{hn::LoadU(tag, stage.twiddles + i),
                 hn::Mul(sign, hn::LoadU(tag, stage.twiddles + stage.quarter + i))};
    const P twice = once.times(once);
    Real* out = stage.out + 2 * i;
    a.plus(c).plus(b.plus(d)).store(out, stage.last);
    a.plus(c).minus(b.plus(d)).times(twice).store(out + step, stage.last);
    a.minus(c).plus(turned).times(once).store(out + 2 * step, stage.last);
    a.minus(c).minus(turned).times(twice.times(once)).store(out + 3 * step, stage.last);
  }
}

template <class Real>
const std::vector<Real>& twiddles_for(size_t length) {
  static FftPlans<std::vector<Real>> tables([](size_t size) {
    std::vector<Real> table(size / 2);
    for (size_t i = 0; i < size / 4; ++i) {
      const auto turn = std::polar(
          1.0, 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(size));
      table[i] = static_cast<Real>(turn.real());
      table[size / 4 + i] = static_cast<Real>(turn.imag());
    }
    return table;
  });
  return tables.get(length);
}

template <class Real>
HWY_INLINE void split(const Real* in, size_t length, int sign, size_t row_length, Real* out) {
  for (size_t size = length; size > row_length; size /= 4, in = out) {
    const Real* twiddles = twiddles_for<Real>(size).data();
    for (size_t first = 0; first < 2 * length; first += 2 * size) {
      split_in_four<Real>({in + first, out + first, size / 4, twiddles, static_cast<Real>(sign),
                           size == length, size / 4 == row_length});
    }
  }
}

HWY_FLATTEN void split_floats(const float* in, size_t length, int sign, size_t row_length,
                              float* out) {
  split(in, length, sign, row_length, out);
}

HWY_FLATTEN void split_doubles(const double* in, size_t length, int sign, size_t row_length,
                               double* out) {
  split(in, length, sign, row_length, out);
}

}  // namespace chirpgrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid {

HWY_EXPORT(split_floats);
HWY_EXPORT(split_doubles);

template <class Real>
void split_into_rows(std::span<const std::complex<Real>> in, ExponentSign sign, size_t row_length,
                     std::complex<Real>* out) {
  const auto* from = reinterpret_cast<const Real*>(in.data());
  auto* to = reinterpret_cast<Real*>(out);
  if constexpr (std::is_same_v<Real, float>) {
    HWY_DYNAMIC_DISPATCH(split_floats)(from, in.size(), static_cast<int>(sign), row_length, to);
  } else {
    HWY_DYNAMIC_DISPATCH(split_doubles)(from, in.size(), static_cast<int>(sign), row_length, to);
  }
}

template void split_into_rows(std::span<const std::complex<float>>, ExponentSign, size_t,
                              std::complex<float>*);
template void split_into_rows(std::span<const std::complex<double>>, ExponentSign, size_t,
                              std::complex<double>*);

}  // namespace chirpgrid
#endif
