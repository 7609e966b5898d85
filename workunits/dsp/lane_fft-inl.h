// The butterflies and passes of a LaneFft, for any type of Point with members `real` and `imag`. It
// needs + and -, * by a float and by a std::complex<float>, and times_minus_i.

#if defined(CHIRPGRID_LANE_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CHIRPGRID_LANE_FFT_INL_H
#undef CHIRPGRID_LANE_FFT_INL_H
#else
#define CHIRPGRID_LANE_FFT_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <numbers>
#include <span>

#include "workunits/dsp/lane_fft.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::lane_fft::HWY_NAMESPACE {

using Pass = LaneFft::Pass;

// Part by part, or GCC copies through memory in halves.
template <class Point>
HWY_INLINE void copy(const Point& from, Point& to) {
  to.real = from.real;
  to.imag = from.imag;
}

template <class Point, size_t kRadix>
HWY_INLINE void gather(const Point* values, size_t stride, std::array<Point, kRadix>& x) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kRadix; ++i) copy(values[i * stride], x[i]);
}

template <class Point, size_t kRadix>
HWY_INLINE void scatter(const std::array<Point, kRadix>& x, Point* values, size_t stride) {
#pragma GCC unroll 16
  for (size_t i = 0; i < kRadix; ++i) copy(x[i], values[i * stride]);
}

// It turns clockwise, by under three quarters. Loops are unrolled, so that `count` is a constant.
template <class Point>
HWY_INLINE Point turned_by_sixteenths(const Point& point, size_t count) {
  constexpr float kCosine = 0.92387953F;
  constexpr float kSine = 0.38268343F;
  Point x{point.real, point.imag};
  if (count % 4 == 1) x = x * kCosine + times_minus_i(x) * kSine;
  if (count % 4 == 2) x = (x + times_minus_i(x)) * (std::numbers::sqrt2_v<float> / 2);
  if (count % 4 == 3) x = x * kSine + times_minus_i(x) * kCosine;
  if (count >= 4) x = times_minus_i(x);
  return count >= 8 ? times_minus_i(x) : x;
}

// A whole transform of 2, 4, 8 or an odd number of points, in registers. Only an odd radix needs
// the `roots`.
template <class Point, size_t kRadix>
HWY_INLINE void butterfly(std::array<Point, kRadix>& x, const std::complex<float>* roots) {
  constexpr size_t kHalf = kRadix / 2;
  std::array<Point, kHalf> sums;
  std::array<Point, kHalf> differences;
  if constexpr (kRadix % 2 == 0) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      sums[i] = x[i] + x[i + kHalf];
      copy(turned_by_sixteenths(x[i] - x[i + kHalf], i * 16 / kRadix), differences[i]);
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
    const Point first{x[0].real, x[0].imag};
#pragma GCC unroll 8
    for (size_t i = 1; i <= kHalf; ++i) {
      sums[i - 1] = x[i] + x[kRadix - i];
      differences[i - 1] = x[i] - x[kRadix - i];
      x[0] = x[0] + sums[i - 1];
    }
#pragma GCC unroll 8
    for (size_t bin = 1; bin <= kHalf; ++bin) {
      Point even = first + sums[0] * roots[bin].real();
      Point odd = differences[0] * roots[bin].imag();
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

// Sixteen points do not fit the registers, so this hands each bin to sink(bin, value) as soon as it
// is known. By then it has read all the points.
template <class Point, class Sink>
HWY_INLINE void butterfly_of_16(const Point* points, Sink sink) {
  std::array<std::array<Point, 4>, 4> columns;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    gather(points + i, 4, columns[i]);
    butterfly(columns[i], nullptr);
  }
#pragma GCC unroll 4
  for (size_t bin = 0; bin < 4; ++bin) {
    std::array<Point, 4> row;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) copy(turned_by_sixteenths(columns[i][bin], i * bin), row[i]);
    butterfly(row, nullptr);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) sink(bin + 4 * i, row[i]);
  }
}

// Turns a butterfly's outputs by the twiddles of point j of a part.
template <class Point, size_t kRadix>
HWY_INLINE void twiddle(std::array<Point, kRadix>& x, const std::complex<float>* twiddles,
                        size_t j) {
  twiddles += j * (kRadix - 1);
#pragma GCC unroll 16
  for (size_t i = 1; i < kRadix; ++i) x[i] = x[i] * twiddles[i - 1];
}

// One pass over a run of kRadix * part points, which it reads from source(index). `part` is that of
// the pass, and a caller who makes it a constant gains a tenth. Sorted points give unsorted bins.
// With kSorts, and the passes reversed, it is the other way round.
template <size_t kRadix, bool kSorts = false, class Point, class Source>
HWY_INLINE void run_pass_from(const Pass& pass, size_t part, Source source, Point* points) {
  const std::complex<float>* roots = pass.roots.data();
  const std::complex<float>* twiddles = pass.twiddles.data();
  for (size_t j = 0; j < part; ++j) {
    std::array<Point, kRadix> x;
#pragma GCC unroll 16
    for (size_t i = 0; i < kRadix; ++i) copy(source(j + i * part), x[i]);
    if (!kSorts) butterfly(x, roots);
    if (part > 1) twiddle(x, twiddles, j);
    if (kSorts) butterfly(x, roots);
    scatter(x, points + j, part);
  }
}

template <class Point>
struct FromMemory {
  const Point* points;
  HWY_INLINE const Point& operator()(size_t index) const { return points[index]; }
};

// The same in place, over any number of runs.
template <size_t kRadix, bool kSorts = false, class Point>
void run_pass(const Pass& pass, std::span<Point> points) {
  for (size_t first = 0; first < points.size(); first += kRadix * pass.part) {
    run_pass_from<kRadix, kSorts>(pass, pass.part, FromMemory<Point>{&points[first]},
                                  &points[first]);
  }
}

}  // namespace chirpgrid::lane_fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
