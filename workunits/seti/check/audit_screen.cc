#include "workunits/seti/check/audit_screen.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "workunits/dsp/dechirp.h"
#include "workunits/dsp/fft.h"
#include "workunits/seti/plan/limits.h"
#include "workunits/seti/plan/trace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "workunits/seti/check/audit_screen.cc"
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

namespace {

// `first_term` is spectrum * fft_length. It clears the amplitude of bin 0.
SpectrumScan scan_spectrum(std::span<std::complex<float>> amplitudes, uint32_t first_term) {
  static const std::vector<int8_t> signs = [] {
    std::vector<int8_t> table(kMaxSamples);
    for (uint32_t i = 0; i < kMaxSamples; ++i) table[i] = trace_term_is_negative(i) ? -1 : 1;
    return table;
  }();
  return HWY_DYNAMIC_DISPATCH(scan_amplitudes)(amplitudes, &signs[first_term]);
}

constexpr uint32_t kDechirpedAtOnce = 2048;
// Float32 moves an amplitude by under 2e-6 * sqrt(N) of the spectrum's root mean square.
constexpr double kAmplitudeMargin = 0.02;

class FloatSpectra {
 public:
  FloatSpectra(const PreparedUnit& unit, uint32_t pair, double spike_power)
      : unit_(unit),
        phase_{.per_sample_squared = unit.plan.chirp_turns_per_sample_squared(pair)},
        bins_(unit.plan.length_of(pair).fft_length),
        block_(std::max(bins_, kDechirpedAtOnce)),
        gate_(std::pow(std::max(std::sqrt(std::max(spike_power, 0.0)) - kAmplitudeMargin, 0.0), 2)),
        dechirped_(block_),
        amplitudes_(bins_) {}

  // Lists the spectrum's spikes, and returns its part of the trace's sum.
  double screen(uint32_t spectrum, std::vector<AuditScreen::Spike>& spikes) {
    transform(spectrum);
    const SpectrumScan scan = scan_spectrum(amplitudes_, spectrum * bins_);
    if (scan.mean == 0 || scan.largest < gate_ * scan.mean) return scan.trace_sum;
    const auto gate = static_cast<float>(gate_ * scan.mean);
    for (uint32_t bin = 1; bin < bins_; ++bin) {
      const std::complex<float> value = amplitudes_[bin];
      const float power = value.real() * value.real() + value.imag() * value.imag();
      if (power < gate) continue;
      spikes.push_back(
          {spectrum, bin, std::pow(std::sqrt(power / scan.mean) + kAmplitudeMargin, 2)});
    }
    return scan.trace_sum;
  }

 private:
  void transform(uint32_t spectrum) {
    const uint32_t first = spectrum * bins_;
    if (first / block_ != dechirped_block_) {
      dechirped_block_ = first / block_;
      dechirp(unit_.samples, dechirped_block_ * block_, phase_, dechirped_);
    }
    fourier_transform(std::span(dechirped_).subspan(first % block_, bins_), ExponentSign::kPositive,
                      amplitudes_);
  }

  const PreparedUnit& unit_;
  ChirpPhase phase_;
  uint32_t bins_;
  uint32_t block_;
  double gate_;
  uint32_t dechirped_block_ = UINT32_MAX;
  std::vector<std::complex<float>> dechirped_;
  std::vector<std::complex<float>> amplitudes_;
};

}  // namespace

AuditScreen screen_for_audit(const PreparedUnit& unit, uint32_t pair, double spike_power) {
  const LengthPlan& length = unit.plan.length_of(pair);
  FloatSpectra spectra(unit, pair, length.spikes ? spike_power : INFINITY);
  AuditScreen screen;
  double trace_sum = 0;
  for (uint32_t spectrum = 0; spectrum < length.spectra; ++spectrum) {
    trace_sum += spectra.screen(spectrum, screen.spikes);
  }
  screen.trace = trace_byte(trace_sum, unit.plan.sample_count);
  return screen;
}

std::vector<AuditScreen::Spike> screen_spikes(const PreparedUnit& unit, uint32_t pair,
                                              uint32_t spectrum, double spike_power) {
  std::vector<AuditScreen::Spike> spikes;
  FloatSpectra(unit, pair, spike_power).screen(spectrum, spikes);
  return spikes;
}

}  // namespace chirpgrid
#endif
