#include "workunits/seti/synth/made_up_unit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "workunits/seti/plan/limits.h"
#include "workunits/seti/synth/quantize.h"

namespace chirpgrid {
namespace {

// Not std::normal_distribution, whose numbers differ between standard libraries.
std::vector<std::complex<double>> white_noise(uint32_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return static_cast<double>((random() >> 11) + 1) * 0x1p-53; };
  std::vector<std::complex<double>> samples(count);
  for (std::complex<double>& sample : samples) {
    const double amplitude = std::sqrt(-std::log(uniform()));
    sample = std::polar(amplitude, 2 * std::numbers::pi * uniform());
  }
  return samples;
}

struct Placing {
  v1::Detection::Type type;
  uint32_t spectra;    // In the unit, at the signal's FFT length.
  double band_share;   // Above the base. Eighths lie on a bin at every length.
  double time_share;   // Of the unit.
  double chirp_share;  // Of the fastest rate that is searched at this length.
  double power;
};

// Puts the signal on a bin, a spectrum and a chirp rate of the plan.
PlantedSignal place(const Plan& plan, const Placing& placing) {
  const uint32_t fft_length = std::max(plan.sample_count / placing.spectra, kMinFftLength);
  std::vector<double> rates;
  for (uint32_t pair = 0; pair < plan.pair_count(); ++pair) {
    if (plan.length_of(pair).fft_length != fft_length) continue;
    if (placing.type == v1::Detection::PULSE && !plan.pairs[pair].pulses) continue;
    rates.push_back(plan.chirp_rate_hz_per_s(pair));
  }
  std::sort(rates.begin(), rates.end());
  const double middle = static_cast<double>(rates.size() - 1) / 2;
  const double spectrum = std::floor(placing.time_share * plan.sample_count / fft_length);
  const double rate_hz = plan.band.sample_rate_hz;
  return {.type = placing.type,
          .fft_length = fft_length,
          .start_frequency_hz = plan.band.base_frequency_hz + placing.band_share * rate_hz,
          .chirp_rate_hz_per_s = rates.at(std::lround(middle * (1 + placing.chirp_share))),
          .time_s = (spectrum + 0.5) * fft_length / rate_hz,
          .power = placing.power};
}

// In a short chunk, bursts are few and raise the mean that they are judged by, so they are made
// stronger where chunks are shorter than `long_chunk`.
PlantedSignal place_bursts(const Plan& plan, const Placing& placing, uint32_t period_spectra,
                           uint32_t long_chunk) {
  PlantedSignal bursts = place(plan, placing);
  const uint32_t chunk_length =
      std::ranges::find(plan.lengths, bursts.fft_length, &LengthPlan::fft_length)->chunks.length;
  bursts.period_s =
      std::min(period_spectra, chunk_length / 3) * bursts.fft_length / plan.band.sample_rate_hz;
  bursts.power *= std::max(1.0, static_cast<double>(long_chunk) / chunk_length);
  return bursts;
}

}  // namespace

v1::Unit make_up_unit(const UnitRecipe& recipe, const std::vector<PlantedSignal>& signals) {
  v1::Unit unit = made_up_settings(recipe);
  const Plan plan = make_plan(unit);
  std::vector<std::complex<double>> samples = white_noise(recipe.sample_count, recipe.seed);
  for (const PlantedSignal& signal : signals) {
    add_signal(plan, signal, quantizing_efficiency(recipe.encoding), samples);
  }
  *unit.mutable_samples() = quantize(samples, recipe.encoding);
  return unit;
}

std::vector<PlantedSignal> one_signal_of_each_type(const UnitRecipe& recipe) {
  const Plan plan = make_plan(made_up_settings(recipe));
  const double rate_hz = plan.band.sample_rate_hz;
  std::vector<PlantedSignal> signals{place(plan, {v1::Detection::SPIKE, 8, 0.125, 0, 0.7, 70})};

  PlantedSignal& echo =
      signals.emplace_back(place(plan, {v1::Detection::AUTOCORRELATION, 8, 0, 0.125, 0, 80}));
  echo.period_s = echo.fft_length / rate_hz / 8;

  if (recipe.motion == TelescopeMotion::kDrifting) {
    signals.push_back(place(plan, {v1::Detection::GAUSSIAN, 256, 0.25, 0.555, -0.6, 7}));
  }
  signals.push_back(
      place_bursts(plan, {v1::Detection::PULSE, 2048, -0.25, 0.75, -0.8, 4.5}, 24, 550));
  signals.push_back(
      place_bursts(plan, {v1::Detection::TRIPLET, 1024, 0.375, 0.32, 0.8, 40}, 11, 160));
  return signals;
}

}  // namespace chirpgrid
