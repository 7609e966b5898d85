#include "workunits/seti/exact/pair_powers.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>

#include "workunits/dsp/dechirp.h"
#include "workunits/dsp/fft.h"
#include "workunits/seti/plan/trace.h"

namespace chirpgrid {
namespace {

constexpr uint32_t kCachedSamples = 2048;    // De-chirped at a time, to stay in the first cache.
constexpr uint64_t kSeriesPerWholePair = 8;  // The two cost about the same.

}  // namespace

PairPowers::PairPowers(const PreparedUnit& unit, uint32_t pair) : unit_(&unit), pair_(pair) {}

std::vector<double> PairPowers::compute_spectra(uint32_t first, uint32_t count) const {
  const uint32_t bins = length().fft_length;
  const ChirpPhase phase{.per_sample_squared = plan().chirp_turns_per_sample_squared(pair_)};
  std::vector<double> powers(size_t{count} * bins);
  std::vector<std::complex<double>> dechirped(
      std::min<size_t>(std::max(bins, kCachedSamples), powers.size()));
  std::vector<std::complex<double>> amplitudes(bins);
  for (uint32_t done = 0; done < powers.size(); done += bins) {
    const size_t offset = done % dechirped.size();
    if (offset == 0) dechirp(unit_->samples, first * bins + done, phase, dechirped);
    fourier_transform(std::span(dechirped).subspan(offset, bins), ExponentSign::kPositive,
                      amplitudes);
    for (uint32_t bin = 0; bin < bins; ++bin) powers[done + bin] = std::norm(amplitudes[bin]);
  }
  return powers;
}

void PairPowers::compute_all() {
  if (all_spectra_.empty()) all_spectra_ = compute_spectra(0, length().spectra);
}

std::vector<double> PairPowers::spectrum(uint32_t index) {
  if (all_spectra_.empty()) return compute_spectra(index, 1);
  const size_t bins = length().fft_length;
  const auto powers = std::span(all_spectra_).subspan(index * bins, bins);
  return {powers.begin(), powers.end()};
}

std::vector<double> PairPowers::stretch_of_series(uint32_t bin, uint32_t first, uint32_t count) {
  const uint32_t bins = length().fft_length;

  std::vector<double> powers(count);
  samples_summed_ += uint64_t{count} * bins;
  if (samples_summed_ > kSeriesPerWholePair * plan().sample_count) compute_all();
  if (!all_spectra_.empty()) {
    for (uint32_t i = 0; i < count; ++i) powers[i] = all_spectra_[(first + i) * bins + bin];
    return powers;
  }

  // With the bin turned down to frequency 0 along with the chirp, its amplitude is a plain sum.
  const ChirpPhase phase{plan().chirp_turns_per_sample_squared(pair_), 1.0 * bin / bins};
  dechirped_powers(unit_->samples, first * bins, phase, bins, powers);
  return powers;
}

// By Parseval's theorem.
double PairPowers::spectrum_mean(uint32_t index) const {
  const size_t bins = length().fft_length;
  return energy_of(unit_->samples, index * bins, bins);
}

std::vector<double> PairPowers::series(uint32_t bin) {
  return stretch_of_series(bin, 0, length().spectra);
}

std::vector<double> PairPowers::chunk(uint32_t bin, uint32_t index) {
  return stretch_of_series(bin, length().chunks.start(index), length().chunks.length);
}

uint8_t PairPowers::trace() {
  compute_all();
  const std::vector<double>& powers = all_spectra_;
  const uint32_t bins = length().fft_length;
  double sum = 0;
  for (uint32_t first = 0; first < powers.size(); first += bins) {
    const double total = std::reduce(&powers[first], &powers[first] + bins);
    if (total == 0) continue;
    const double scale = bins / total;
    for (uint32_t index = first + 1; index < first + bins; ++index) {
      const double sign = 1 - 2 * static_cast<int>(trace_term_is_negative(index));
      sum += sign * std::min<double>(powers[index] * scale, kTracePowerCap);
    }
  }
  return trace_byte(sum, plan().sample_count);
}

}  // namespace chirpgrid
