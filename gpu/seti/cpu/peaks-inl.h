// Spikes, the trace and the strongest lag. Each is one pass that keeps a maximum and a sum; only
// where the maximum matters does a second pass look for its place.

#include <algorithm>
#include <cmath>

#include "gpu/cpu/simd-inl.h"
#include "gpu/seti/cpu/kernels.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"

HWY_BEFORE_NAMESPACE();
namespace chirpgrid::cpu::HWY_NAMESPACE {

struct Scan {
  float peak = 0;
  double sum = 0;
};

// The largest power, and the signed sum of the powers, each cut to `cap`.
template <class Tag>
HWY_INLINE Scan scan_powers(Tag tag, const float* powers, uint32_t count, float cap,
                            const uint32_t* signs, uint32_t first_term) {
  const hn::RebindToUnsigned<Tag> words;
  constexpr uint32_t kStep = hn::MaxLanes(Tag());
  const auto lane_bit = hn::Shl(hn::Set(words, 1), hn::Iota(words, 0));
  auto peaks = hn::Zero(tag);
  Scan scan;
  for (uint32_t first = 0; first < count; first += kTermsInPart * kStep) {
    auto sums = hn::Zero(tag);
    auto negatives = hn::Zero(tag);
    for (uint32_t bin = first; bin < std::min(count, first + kTermsInPart * kStep); bin += kStep) {
      const uint32_t term = first_term + bin;
      const auto negative = hn::TestBit(hn::Set(words, signs[term / 32] >> (term % 32)), lane_bit);
      const auto values = hn::Load(tag, powers + bin);
      const auto capped = hn::Min(values, hn::Set(tag, cap));
      peaks = hn::Max(peaks, values);
      sums = sums + capped;
      negatives = negatives + hn::IfThenElseZero(hn::RebindMask(tag, negative), capped);
    }
    scan.sum += hn::GetLane(hn::SumOfLanes(tag, sums - negatives - negatives));
  }
  scan.peak = hn::GetLane(hn::MaxOfLanes(tag, peaks));
  return scan;
}

void nominate_spikes(PairContext& pair, uint32_t spectrum, const float* powers, float peak) {
  const uint32_t fft_length = pair.length().fft_length;
  const float mean = pair.tables().means.by_spectrum[spectrum];
  const auto threshold = static_cast<float>(pair.plan().spikes.threshold);
  const Interval strongest = spike_interval(peak / mean, fft_length);
  const float floor = std::max(pair.findings().floor(Nomination::kSpike), strongest.low);
  const float wanted = std::min(threshold, floor);
  if (strongest.high < wanted) return;

  const float gate = spike_gate(wanted, fft_length) * mean;
  for (uint32_t bin = 1; bin < fft_length; ++bin) {
    if (powers[bin] < gate) continue;
    const Interval value = spike_interval(powers[bin] / mean, fft_length);

    pair.nominate(Nomination::kSpike, bin, spectrum, value, value.high >= threshold);
  }
}

double spectrum_kernel(PairContext& pair, uint32_t spectrum, float* powers) {
  const uint32_t fft_length = pair.length().fft_length;
  const float mean = pair.tables().means.by_spectrum[spectrum];
  if (mean == 0) return 0;

  powers[0] = 0;
  const float cap = kTracePowerCap * mean;
  const uint32_t* signs = pair.unit().trace_signs();
  const uint32_t first_term = spectrum * fft_length;
  const Scan scan = fft_length < kLanes
                        ? scan_powers(hn::CappedTag<float, kMinFftLength>(), powers, fft_length,
                                      cap, signs, first_term)
                        : scan_powers(kFloats, powers, fft_length, cap, signs, first_term);
  if (pair.length().spikes && !pair.settled()) nominate_spikes(pair, spectrum, powers, scan.peak);
  return scan.sum / mean;
}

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
