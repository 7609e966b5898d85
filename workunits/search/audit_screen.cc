#include "workunits/search/audit_screen.h"

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <memory>

#include <numeric>
#include <span>

#include "workunits/search/dechirp.h"
#include "workunits/search/fft_plans.h"
#include "workunits/search/limits.h"
#include "workunits/search/trace.h"

namespace chirpgrid {
namespace {

constexpr uint32_t kDechirpedAtOnce = 2048;
constexpr size_t kPartialSums = kMinFftLength;  // Independent, so that the loops vectorise.
// Float32 moves an amplitude by under 2e-6 * sqrt(N) of the spectrum's root mean square.
constexpr double kAmplitudeMargin = 0.02;

using FloatBuffer = std::unique_ptr<float, void (*)(void*)>;

FloatBuffer complex_buffer(size_t count) {
  FloatBuffer buffer(fftwf_alloc_real(2 * count), fftwf_free);
  if (!buffer) throw std::bad_alloc();
  return buffer;
}

fftwf_complex* as_fftwf(void* values) { return static_cast<fftwf_complex*>(values); }

fftwf_plan plan_floats(int length, std::complex<float>* in, std::complex<float>* out) {
  return fftwf_plan_dft_1d(length, as_fftwf(in), as_fftwf(out), FFTW_BACKWARD, FFTW_ESTIMATE);
}

void transform_floats(uint32_t length, float* in, float* out) {
  static FftPlans<fftwf_plan, std::complex<float>> plans(plan_floats);
  fftwf_execute_dft(plans.get(length), as_fftwf(in), as_fftwf(out));
}

const std::vector<float>& trace_signs() {
  static const std::vector<float> signs = [] {
    std::vector<float> table(kMaxSamples);
    for (uint32_t i = 0; i < kMaxSamples; ++i) table[i] = trace_term_is_negative(i) ? -1 : 1;
    return table;
  }();
  return signs;
}

void dechirp_to_floats(const PreparedUnit& unit, ChirpPhase phase, uint32_t first, uint32_t count,
                       float* out) {
  std::array<std::complex<double>, kDechirpedAtOnce> turned;
  const auto* parts = reinterpret_cast<const double*>(turned.data());
  for (uint32_t done = 0; done < count; done += kDechirpedAtOnce) {
    dechirp(unit.samples, first + done, phase, turned);
    std::copy_n(parts, 2 * kDechirpedAtOnce, out + size_t{2} * done);
  }
}

// Sums in stretches, which keeps float32's rounding far below a step of the trace.
template <class Term>
double sum_of_terms(size_t count, Term term) {
  double sum = 0;
  for (size_t first = 0; first < count; first += kDechirpedAtOnce) {
    std::array<float, kPartialSums> partial{};
    const size_t end = std::min(first + kDechirpedAtOnce, count);
    for (size_t i = first; i < end; i += kPartialSums) {
      for (size_t lane = 0; lane < kPartialSums; ++lane) partial[lane] += term(i + lane);
    }
    sum += std::reduce(partial.begin(), partial.end());
  }
  return sum;
}

// Lists the bins whose share is over `gate`, and returns the spectrum's part of the trace's sum.
double measure_spectrum(const float* amplitudes, uint32_t spectrum, float gate,
                        std::span<float> powers, std::vector<AuditScreen::Spike>& spikes) {
  for (size_t bin = 0; bin < powers.size(); ++bin) {
    powers[bin] = amplitudes[2 * bin] * amplitudes[2 * bin] +
                  amplitudes[2 * bin + 1] * amplitudes[2 * bin + 1];
  }
  const double total = sum_of_terms(powers.size(), [&](size_t bin) { return powers[bin]; });
  if (total == 0) return 0;
  const auto mean = static_cast<float>(total / static_cast<double>(powers.size()));
  powers[0] = 0;
  const float cap = kTracePowerCap * mean;
  for (uint32_t bin = 1; bin < powers.size(); ++bin) {
    if (powers[bin] >= gate * mean) {
      spikes.push_back(
          {spectrum, bin, std::pow(std::sqrt(powers[bin] / mean) + kAmplitudeMargin, 2)});
    }
  }
  const float* signs = &trace_signs()[spectrum * powers.size()];
  return sum_of_terms(powers.size(),
                      [&](size_t bin) { return signs[bin] * std::min(powers[bin], cap); }) /
         mean;
}

}  // namespace

AuditScreen screen_for_audit(const PreparedUnit& unit, uint32_t pair, double spike_power) {
  const LengthPlan& length = unit.plan.length_of(pair);
  const uint32_t bins = length.fft_length;
  const uint32_t block = std::max(bins, kDechirpedAtOnce);
  const ChirpPhase phase{.per_sample_squared = unit.plan.chirp_turns_per_sample_squared(pair)};
  const double gate_amplitude =
      std::max(std::sqrt(std::max(spike_power, 0.0)) - kAmplitudeMargin, 0.0);
  const auto gate = length.spikes ? static_cast<float>(gate_amplitude * gate_amplitude) : INFINITY;

  const FloatBuffer dechirped = complex_buffer(block);
  const FloatBuffer amplitudes = complex_buffer(bins);
  std::vector<float> powers(bins);
  AuditScreen screen;
  double trace_sum = 0;
  for (uint32_t first = 0; first < unit.plan.sample_count; first += bins) {
    if (first % block == 0) dechirp_to_floats(unit, phase, first, block, dechirped.get());
    transform_floats(bins, dechirped.get() + size_t{2} * (first % block), amplitudes.get());
    trace_sum += measure_spectrum(amplitudes.get(), first / bins, gate, powers, screen.spikes);
  }
  screen.trace = trace_byte(trace_sum, unit.plan.sample_count);
  return screen;
}

}  // namespace chirpgrid
