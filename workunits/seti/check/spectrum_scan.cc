#include "workunits/seti/check/spectrum_scan.h"

#include <algorithm>
#include <vector>

#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/seti/check/spectrum_scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMinFftLength>;

// Sums are taken in parts, which keeps float32's rounding far below a step of the trace.
constexpr size_t kTermsInPart = 2048;

HWY_INLINE hn::Vec<FloatTag> load_powers(const std::complex<float>* amplitudes) {
  hn::Vec<FloatTag> real;
  hn::Vec<FloatTag> imag;
  hn::LoadInterleaved2(FloatTag(), reinterpret_cast<const float*>(amplitudes), real, imag);
  return hn::MulAdd(real, real, hn::Mul(imag, imag));
}

double total_power(std::span<const std::complex<float>> amplitudes) {
  const FloatTag tag;
  double total = 0;
  for (size_t first = 0; first < amplitudes.size(); first += kTermsInPart) {
    auto sums = hn::Zero(tag);
    const size_t end = std::min(first + kTermsInPart, amplitudes.size());
    for (size_t bin = first; bin < end; bin += hn::Lanes(tag)) {
      sums = hn::Add(sums, load_powers(&amplitudes[bin]));
    }
    total += hn::GetLane(hn::SumOfLanes(tag, sums));
  }
  return total;
}

SpectrumScan scan_amplitudes(std::span<std::complex<float>> amplitudes, const int8_t* signs) {
  const FloatTag tag;
  const hn::RebindToSigned<FloatTag> words;
  const hn::Rebind<int8_t, FloatTag> bytes;
  SpectrumScan scan{.mean = total_power(amplitudes) / static_cast<double>(amplitudes.size())};
  if (scan.mean == 0) return scan;
  amplitudes[0] = 0;
  const auto cap = hn::Set(tag, static_cast<float>(kTracePowerCap * scan.mean));
  auto largest = hn::Zero(tag);
  for (size_t first = 0; first < amplitudes.size(); first += kTermsInPart) {
    auto sums = hn::Zero(tag);
    const size_t end = std::min(first + kTermsInPart, amplitudes.size());
    for (size_t bin = first; bin < end; bin += hn::Lanes(tag)) {
      const auto powers = load_powers(&amplitudes[bin]);
      const auto sign = hn::ConvertTo(tag, hn::PromoteTo(words, hn::LoadU(bytes, signs + bin)));
      largest = hn::Max(largest, powers);
      sums = hn::MulAdd(sign, hn::Min(powers, cap), sums);
    }
    scan.trace_sum += hn::GetLane(hn::SumOfLanes(tag, sums)) / scan.mean;
  }
  scan.largest = hn::GetLane(hn::MaxOfLanes(tag, largest));
  return scan;
}

}  // namespace chirpgrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace chirpgrid {

HWY_EXPORT(scan_amplitudes);

SpectrumScan scan_spectrum(std::span<std::complex<float>> amplitudes, uint32_t first_term) {
  static const std::vector<int8_t> signs = [] {
    std::vector<int8_t> table(kMaxSamples);
    for (uint32_t i = 0; i < kMaxSamples; ++i) table[i] = trace_term_is_negative(i) ? -1 : 1;
    return table;
  }();
  return HWY_DYNAMIC_DISPATCH(scan_amplitudes)(amplitudes, &signs[first_term]);
}

}  // namespace chirpgrid
#endif
