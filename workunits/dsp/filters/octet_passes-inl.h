// The butterflies and passes of an OctetFft.

#if defined(CHIRPGRID_OCTET_PASSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_OCTET_PASSES_INL_H
#undef CHIRPGRID_OCTET_PASSES_INL_H
#else
#define CHIRPGRID_OCTET_PASSES_INL_H
#endif

#include <numbers>
#include <span>

#include "workunits/dsp/filters/octet_fft.h"
#include "workunits/dsp/filters/octet_vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {

using Pass = OctetFft::Pass;

template <size_t kRadix>
HWY_INLINE void butterfly(std::array<Wide, kRadix>& x, const std::complex<float>* roots) {
  constexpr size_t kHalf = kRadix / 2;
  std::array<Wide, kHalf> sums;
  std::array<Wide, kHalf> differences;
  if constexpr (kRadix % 2 == 0) {
    constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      sums[i] = x[i] + x[i + kHalf];
      Wide odd = x[i] - x[i + kHalf];
      if (i * 8 / kRadix % 2 == 1) odd = (odd + times_minus_i(odd)) * kRootHalf;
      if (i * 4 >= kRadix) odd = times_minus_i(odd);
      copy(odd, differences[i]);
    }
    if constexpr (kHalf > 1) {
      butterfly(sums, roots);
      butterfly(differences, roots);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      copy(sums[i], x[2 * i]);
      copy(differences[i], x[2 * i + 1]);
    }
  } else {
    const Wide first{x[0].real, x[0].imag};
#pragma GCC unroll 8
    for (size_t i = 1; i <= kHalf; ++i) {
      sums[i - 1] = x[i] + x[kRadix - i];
      differences[i - 1] = x[i] - x[kRadix - i];
      x[0] = x[0] + sums[i - 1];
    }
#pragma GCC unroll 8
    for (size_t bin = 1; bin <= kHalf; ++bin) {
      Wide even = first + sums[0] * roots[bin].real();
      Wide odd = differences[0] * roots[bin].imag();
#pragma GCC unroll 8
      for (size_t i = 2; i <= kHalf; ++i) {
        even = even + sums[i - 1] * roots[i * bin % kRadix].real();
        odd = odd + differences[i - 1] * roots[i * bin % kRadix].imag();
      }
      x[bin] = even - times_minus_i(odd);
      x[kRadix - bin] = even + times_minus_i(odd);
    }
  }
}

// By the twiddles of value j of a part.
template <size_t kRadix>
HWY_INLINE void twiddle(std::array<Wide, kRadix>& x, const std::complex<float>* twiddles,
                        size_t j) {
  twiddles += j * (kRadix - 1);
#pragma GCC unroll 16
  for (size_t i = 1; i < kRadix; ++i) {
    x[i] = turned(x[i], twiddles[i - 1].real(), twiddles[i - 1].imag());
  }
}

template <size_t kRadix>
HWY_INLINE void gather(const Wide* values, size_t stride, std::array<Wide, kRadix>& x) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kRadix; ++i) copy(values[i * stride], x[i]);
}

template <size_t kRadix>
HWY_INLINE void scatter(const std::array<Wide, kRadix>& x, Wide* values, size_t stride) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kRadix; ++i) copy(x[i], values[i * stride]);
}

// Sorted values give unsorted bins. With kSorts, and the passes reversed, it is the other way
// round.
template <size_t kRadix, bool kSorts = false>
void run_pass(const Pass& pass, std::span<Wide> values) {
  const size_t part = pass.part;
  const std::complex<float>* roots = pass.roots.data();
  const std::complex<float>* twiddles = pass.twiddles.data();
  for (size_t first = 0; first < values.size(); first += kRadix * part) {
    for (size_t j = 0; j < part; ++j) {
      std::array<Wide, kRadix> x;
      gather(&values[first + j], part, x);
      if (!kSorts) butterfly(x, roots);
      if (part > 1) twiddle(x, twiddles, j);
      if (kSorts) butterfly(x, roots);
      scatter(x, &values[first + j], part);
    }
  }
}

template <size_t... kRadices>
void run_pass_of_any(const Pass& pass, std::span<Wide> values) {
  ((pass.radix == kRadices ? run_pass<kRadices>(pass, values) : void()), ...);
}

// In place. The bins end up at fft.places().
inline void transform(const OctetFft& fft, Wide* first_value) {
  const std::span values(first_value, fft.places().size());
  const std::vector<Pass>& passes = fft.passes();
  if (passes.empty()) return;
  // Each part is finished while it is in the cache.
  const auto run = run_pass_of_any<2, 3, 4, 5, 7, 8, 11, 13>;
  run(passes[0], values);
  for (size_t first = 0; first < values.size(); first += passes[0].part) {
    for (size_t i = 1; i < passes.size(); ++i)
      run(passes[i], values.subspan(first, passes[0].part));
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
