// An autocorrelation's strongest lag. One pass keeps a maximum and a sum; only where the maximum
// matters does a second pass look for its place.

#include <algorithm>
#include <cmath>

#include "gpu/seti/cpu/kernels.h"
#include "workunits/dsp/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

struct Scan {
  float peak = 0;
  double sum = 0;
};

// The largest and the sum of the squares of values * scale.
Scan scan_squares(const float* values, uint32_t count, float scale) {
  Scan scan;
  Floats peaks = all(0);
  uint32_t index = 0;
  while (index + kLanes <= count) {
    Floats sums = all(0);
    const uint32_t end = std::min(count, index + kTermsInPart * kLanes);
    for (; index + kLanes <= end; index += kLanes) {
      const Floats scaled = hn::LoadU(kFloats, values + index) * all(scale);
      peaks = hn::Max(peaks, scaled * scaled);
      sums = sums + scaled * scaled;
    }
    scan.sum += hn::GetLane(hn::SumOfLanes(kFloats, sums));
  }
  scan.peak = hn::GetLane(hn::MaxOfLanes(kFloats, peaks));
  for (; index < count; ++index) {
    const float scaled = values[index] * scale;
    scan.peak = std::max(scan.peak, scaled * scaled);
    scan.sum += scaled * scaled;
  }
  return scan;
}

void autocorrelation_kernel(PairContext& pair, uint32_t spectrum, const float* lags) {
  if (pair.tables().means.by_spectrum[spectrum] == 0) return;
  const uint32_t fft_length = pair.length().fft_length;
  const uint32_t count = fft_length / 2;

  // In units of lag 0, which is the largest, so that the squares cannot overflow.
  const Scan scan = scan_squares(lags + 1, count - 1, 1 / lags[0]);
  const Interval value = autocorrelation_interval(
      static_cast<float>(static_cast<double>(scan.peak) * fft_length / (1 + scan.sum)), fft_length);
  const bool may_be_reported = value.high >= pair.plan().autocorrelations.threshold;
  if (!may_be_reported && value.high < pair.findings().floor(Nomination::kAutocorrelation)) return;

  const float* strongest = std::max_element(
      lags + 1, lags + count, [](float a, float b) { return std::fabs(a) < std::fabs(b); });
  pair.nominate(Nomination::kAutocorrelation, strongest - lags, spectrum, value, may_be_reported);
}

}  // namespace chirpgrid::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
