// The vectors are the compiler's own, since their width must not depend on the instruction set.
// Highway only compiles and chooses the versions.

#include "workunits/split/octet_kernels.h"

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/split/octet_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::split::HWY_NAMESPACE {

using Parts = OctetParts;
using OctetWords = uint32_t __attribute__((vector_size(sizeof(Parts))));
using OctetInts = int32_t __attribute__((vector_size(sizeof(Parts))));
using Pass = OctetFft::Pass;

HWY_INLINE Octet operator+(const Octet& a, const Octet& b) {
  return {a.real + b.real, a.imag + b.imag};
}
HWY_INLINE Octet operator-(const Octet& a, const Octet& b) {
  return {a.real - b.real, a.imag - b.imag};
}
HWY_INLINE Octet operator*(const Octet& a, float b) { return {a.real * b, a.imag * b}; }
HWY_INLINE Octet times_minus_i(const Octet& a) { return {a.imag, -a.real}; }
template <class Part>
HWY_INLINE Octet turned(const Octet& a, const Part& real, const Part& imag) {
  return {a.real * real - a.imag * imag, a.real * imag + a.imag * real};
}
// Part by part, or GCC copies through memory in halves.
HWY_INLINE void copy(const Octet& from, Octet& to) {
  to.real = from.real;
  to.imag = from.imag;
}

template <size_t kRadix>
HWY_INLINE void butterfly(std::array<Octet, kRadix>& x, const std::complex<float>* roots) {
  constexpr size_t kHalf = kRadix / 2;
  std::array<Octet, kHalf> sums;
  std::array<Octet, kHalf> differences;
  if constexpr (kRadix % 2 == 0) {
    constexpr float kRootHalf = std::numbers::sqrt2_v<float> / 2;
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      sums[i] = x[i] + x[i + kHalf];
      Octet odd = x[i] - x[i + kHalf];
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
    const Octet first{x[0].real, x[0].imag};
#pragma GCC unroll 8
    for (size_t i = 1; i <= kHalf; ++i) {
      sums[i - 1] = x[i] + x[kRadix - i];
      differences[i - 1] = x[i] - x[kRadix - i];
      x[0] = x[0] + sums[i - 1];
    }
#pragma GCC unroll 8
    for (size_t bin = 1; bin <= kHalf; ++bin) {
      Octet even = first + sums[0] * roots[bin].real();
      Octet odd = differences[0] * roots[bin].imag();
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

// Sorted values give unsorted bins. With kSorts, and the passes reversed, it is the other way
// round.
template <size_t kRadix, bool kSorts = false>
void run_pass(const Pass& pass, std::span<Octet> values) {
  const size_t part = pass.part;
  const std::complex<float>* roots = pass.roots.data();
  for (size_t first = 0; first < values.size(); first += kRadix * part) {
    const std::complex<float>* twiddles = pass.twiddles.data();
    for (size_t j = 0; j < part; ++j, twiddles += kRadix - 1) {
      std::array<Octet, kRadix> x;
#pragma GCC unroll 16
      for (size_t i = 0; i < kRadix; ++i) copy(values[first + j + i * part], x[i]);
      if (!kSorts) butterfly(x, roots);
      if (part > 1) {
#pragma GCC unroll 16
        for (size_t i = 1; i < kRadix; ++i) {
          x[i] = turned(x[i], twiddles[i - 1].real(), twiddles[i - 1].imag());
        }
      }
      if (kSorts) butterfly(x, roots);
#pragma GCC unroll 16
      for (size_t i = 0; i < kRadix; ++i) copy(x[i], values[first + j + i * part]);
    }
  }
}

template <size_t... kRadices>
void run_pass_of_any(const Pass& pass, std::span<Octet> values) {
  ((pass.radix == kRadices ? run_pass<kRadices>(pass, values) : void()), ...);
}

HWY_INLINE void transpose(std::array<Parts, kOctetLanes>& x) {
  std::array<Parts, kOctetLanes> y;
  std::array<Parts, kOctetLanes> z;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const Parts a = x[2 * i];
    const Parts b = x[2 * i + 1];
    y[2 * i] = Parts{a[0], b[0], a[1], b[1], a[4], b[4], a[5], b[5]};
    y[2 * i + 1] = Parts{a[2], b[2], a[3], b[3], a[6], b[6], a[7], b[7]};
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const Parts a = y[i / 2 * 4 + i % 2];
    const Parts b = y[i / 2 * 4 + i % 2 + 2];
    z[2 * i] = Parts{a[0], a[1], b[0], b[1], a[4], a[5], b[4], b[5]};
    z[2 * i + 1] = Parts{a[2], a[3], b[2], b[3], a[6], a[7], b[6], b[7]};
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    const Parts a = z[i];
    const Parts b = z[i + 4];
    x[i] = Parts{a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]};
    x[i + 4] = Parts{a[4], a[5], a[6], a[7], b[4], b[5], b[6], b[7]};
  }
}

HWY_INLINE void transpose(std::array<Octet, kOctetLanes>& x) {
  std::array<Parts, kOctetLanes> parts;
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) parts[i] = x[i].real;
  transpose(parts);
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) {
    x[i].real = parts[i];
    parts[i] = x[i].imag;
  }
  transpose(parts);
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) x[i].imag = parts[i];
}

HWY_INLINE Parts load_four(const std::complex<float>* values) {
  Parts parts;
  std::memcpy(&parts, values, sizeof(parts));
  return parts;
}

HWY_INLINE void store_four(const Parts& parts, std::complex<float>* values) {
  std::memcpy(static_cast<void*>(values), &parts, sizeof(parts));
}

void eight_rows(const OctetFft& fft, const std::complex<float>* rows, ptrdiff_t stride,
                Octet* out) {
  const std::span values(out, fft.places().size());
  for (size_t column = 0; column < values.size(); column += 4) {
    std::array<Parts, kOctetLanes> x;
#pragma GCC unroll 8
    for (int i = 0; i < kOctetLanes; ++i) x[i] = load_four(rows + i * stride + column);
    transpose(x);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) copy({x[2 * i], x[2 * i + 1]}, out[column + i]);
  }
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

// Uniform, with a power of 1. It is a hash of the index, and each part takes half of its bits.
HWY_INLINE Octet octet_of_noise(size_t index, uint32_t seed) {
  OctetWords word = OctetWords{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<uint32_t>(index * kOctetLanes);
  word = (word * 0x9E3779B1U) ^ seed;
  word = (word ^ (word >> 16)) * 0x85EBCA6BU;
  word = (word ^ (word >> 13)) * 0xC2B2AE35U;
  word ^= word >> 16;
  const Octet noise{__builtin_convertvector(reinterpret_cast<OctetInts>(word), Parts),
                    __builtin_convertvector(reinterpret_cast<OctetInts>(word << 16), Parts)};
  return noise * (std::sqrt(6.0F) * 0x1p-32F);
}

// Ends the transform of eight octets, filters them, and starts the transform back. That is a
// forward one too, between two swaps of the real and imaginary parts.
HWY_INLINE void filter_bins(const Octet* twiddles, const BlockFilter::Job& job, size_t first) {
  Octet* const values = job.work + first;
  std::array<Octet, kOctetLanes> x;
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) {
    x[i] = turned(values[i], twiddles[first + i].real, twiddles[first + i].imag);
  }
  transpose(x);
  butterfly(x, nullptr);
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) {
    const Octet& response = job.response[first + i];
    const Octet noise = octet_of_noise(first + i, job.seed);
    x[i] = {x[i].imag * response.real + noise.imag * response.imag,
            x[i].real * response.real + noise.real * response.imag};
  }
  butterfly(x, nullptr);
  transpose(x);
#pragma GCC unroll 8
  for (size_t i = 0; i < kOctetLanes; ++i) {
    copy(turned(x[i], twiddles[first + i].real, twiddles[first + i].imag), values[i]);
  }
}

void one_block(const OctetFft& fft, const Octet* twiddles, const BlockFilter::Job& job) {
  static_assert(BlockFilter::kOctets == 8 * 8 * 8);
  const std::span values(job.work, BlockFilter::kOctets);
  for (size_t i = 0; i < values.size(); ++i) {
    const Parts a = load_four(job.block + i * kOctetLanes);
    const Parts b = load_four(job.block + i * kOctetLanes + 4);
    values[i].real = Parts{a[0], a[2], a[4], a[6], b[0], b[2], b[4], b[6]};
    values[i].imag = Parts{a[1], a[3], a[5], a[7], b[1], b[3], b[5], b[7]};
  }
  const std::vector<Pass>& passes = fft.passes();
  run_pass<8>(passes[0], values);
  for (size_t first = 0; first < values.size(); first += passes[0].part) {
    const std::span<Octet> part = values.subspan(first, passes[0].part);
    run_pass<8>(passes[1], part);
    run_pass<8>(passes[2], part);
    for (size_t i = 0; i < part.size(); i += kOctetLanes) filter_bins(twiddles, job, first + i);
    run_pass<8>(passes[2], part);
    run_pass<8, true>(passes[1], part);
  }
  run_pass<8, true>(passes[0], values);
  const std::span<const Octet> kept = values.subspan(job.first_out / kOctetLanes);
  const std::span<std::complex<float>> out = job.out;
  for (size_t i = 0; i < out.size(); i += kOctetLanes) {
    const Parts a = kept[i / kOctetLanes].imag;
    const Parts b = kept[i / kOctetLanes].real;
    store_four(Parts{a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]}, &out[i]);
    store_four(Parts{a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]}, &out[i + 4]);
  }
}

}  // namespace chirpgrid::split::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid::split {

HWY_EXPORT(eight_rows);
HWY_EXPORT(one_block);

void transform_eight_rows(const OctetFft& fft, const std::complex<float>* rows, ptrdiff_t stride,
                          Octet* out) {
  HWY_DYNAMIC_DISPATCH(eight_rows)(fft, rows, stride, out);
}

void filter_block(const OctetFft& fft, const Octet* twiddles, const BlockFilter::Job& job) {
  HWY_DYNAMIC_DISPATCH(one_block)(fft, twiddles, job);
}

}  // namespace chirpgrid::split
#endif
