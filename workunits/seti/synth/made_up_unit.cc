#include "workunits/seti/synth/made_up_unit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <stdexcept>

#include "workunits/formats/unit_samples.h"
#include "workunits/seti/plan/limits.h"

namespace chirpgrid {
namespace {

double spectrum_seconds(const Plan& plan, const PlantedSignal& signal) {
  return signal.fft_length / plan.band.sample_rate_hz;
}

double chunk_seconds(const Plan& plan, const PlantedSignal& signal) {
  for (const LengthPlan& length : plan.lengths) {
    if (length.fft_length != signal.fft_length) continue;
    return length.chunks.length * spectrum_seconds(plan, signal);
  }
  throw std::invalid_argument("a planted signal's FFT length must be one of the unit's");
}

// From the middle of a Gaussian to its half power.
double gaussian_half_width_s(const Plan& plan) {
  const double duration_s = plan.sample_count / plan.band.sample_rate_hz;
  return plan.gaussians.sigma * duration_s / plan.gaussians.series_length;
}

// The share of its peak power that a tone has, offset_s after its middle.
double envelope(const Plan& plan, const PlantedSignal& signal, double offset_s) {
  const double half_spectrum_s = spectrum_seconds(plan, signal) / 2;
  const auto bursts_within = [&](double reach_s) {
    const double from_burst_s = std::remainder(offset_s, signal.period_s);
    return std::abs(offset_s) < reach_s && std::abs(from_burst_s) < half_spectrum_s ? 1 : 0;
  };
  switch (signal.type) {
    case v1::Detection::GAUSSIAN:
      return std::exp2(-std::pow(offset_s / gaussian_half_width_s(plan), 2));
    case v1::Detection::TRIPLET:
      return bursts_within(1.5 * signal.period_s);
    case v1::Detection::PULSE:
      return bursts_within(0.75 * chunk_seconds(plan, signal));
    default:
      return std::abs(offset_s) < half_spectrum_s ? 1 : 0;
  }
}

// The search reports twice the echo's lag, and a power of fft_length * gain^2 / 1.25.
void add_echo(const Plan& plan, const PlantedSignal& signal, double efficiency,
              std::span<std::complex<double>> samples) {
  const double rate_hz = plan.band.sample_rate_hz;
  const auto lag = static_cast<size_t>(std::lround(signal.period_s * rate_hz / 2));
  const double gain = std::sqrt(1.25 * signal.power / signal.fft_length) / efficiency;
  // Backwards, so that the echo has no echo.
  for (size_t n = samples.size(); n-- > lag;) {
    const double offset_s = (static_cast<double>(n) + 0.5) / rate_hz - signal.time_s;
    if (envelope(plan, signal, offset_s) == 0) continue;
    samples[n] = (samples[n] + gain * samples[n - lag]) / std::hypot(1.0, gain);
  }
}

double time_tolerance_s(const Plan& plan, const PlantedSignal& signal) {
  if (signal.type == v1::Detection::GAUSSIAN) return gaussian_half_width_s(plan);
  if (signal.type == v1::Detection::PULSE) return chunk_seconds(plan, signal);
  return spectrum_seconds(plan, signal) / 2;
}

bool is_detection_of(const Plan& plan, const PlantedSignal& signal, const v1::SetiRecord& found) {
  if (found.type() != signal.type || found.fft_length() != signal.fft_length ||
      std::abs(found.time_s() - signal.time_s) > time_tolerance_s(plan, signal)) {
    return false;
  }
  const double rate_hz = plan.band.sample_rate_hz;
  if (signal.type == v1::Detection::AUTOCORRELATION) {
    return std::abs(found.delay_s() - signal.period_s) < 2 / rate_hz;
  }
  const double planted_hz = signal.start_frequency_hz + signal.chirp_rate_hz_per_s * found.time_s();
  const double error_hz = std::remainder(found.detection_frequency_hz() - planted_hz, rate_hz);
  // A pulse train also folds well at a multiple of its period.
  const double period_error_s = signal.type == v1::Detection::PULSE
                                    ? std::remainder(found.period_s(), signal.period_s)
                                    : found.period_s() - signal.period_s;
  return std::abs(error_hz) < 0.75 * rate_hz / signal.fft_length &&
         std::abs(period_error_s) < spectrum_seconds(plan, signal);
}

constexpr double kDurationSeconds = 107.3741824;
constexpr double kBaseFrequencyHz = 1420e6;
constexpr double kStartJulianDate = 2460000.5;

// The sum of the lengths 8...longest.
uint32_t fft_lengths_up_to(uint32_t longest) { return 2 * longest - kMinFftLength; }

void set_thresholds(const UnitRecipe& recipe, v1::NarrowbandSearch& search) {
  search.mutable_spikes()->set_threshold(24);
  search.mutable_spikes()->set_per_spectrum(1);
  search.mutable_autocorrelations()->set_threshold(17.8);
  search.mutable_autocorrelations()->set_per_spectrum(1);

  v1::GaussianSettings& gaussians = *search.mutable_gaussians();
  gaussians.set_series_length(64);
  gaussians.set_edge_sigmas(1);
  gaussians.set_power_threshold(3);
  gaussians.set_peak_power_threshold(3.2);
  gaussians.set_chi_square_threshold(recipe.gaussian_chi_square_threshold);
  gaussians.set_null_chi_square_threshold(2.25);

  v1::TripletSettings& triplets = *search.mutable_triplets();
  triplets.set_threshold(9.5);
  triplets.set_min_chunk_length(16);
  triplets.set_max_chunk_length(131072);

  v1::PulseSettings& pulses = *search.mutable_pulses();
  pulses.set_threshold(20.5);
  pulses.set_best_score_threshold(0.5);
  pulses.set_min_chunk_length(16);
  pulses.set_max_chunk_length(40960);
  pulses.set_max_fft_length(recipe.sample_count / 128);
  pulses.set_max_profile_length(256);
}

v1::NarrowbandSearch made_up_search(const UnitRecipe& recipe) {
  const uint32_t longest = recipe.sample_count / 8;
  v1::NarrowbandSearch search;
  search.set_version(kNarrowbandSearchVersion);
  search.set_angle_range_degrees(recipe.motion == TelescopeMotion::kDrifting ? 0.438 : 0.006);
  search.set_beam_width_degrees(0.05);
  search.set_min_slew_degrees_per_s(0.0021);
  search.set_max_slew_degrees_per_s(0.0105);
  search.set_smoothing_block_length(std::min(recipe.sample_count, 32768U));
  search.set_smoothing_window_length(search.smoothing_block_length() / 4);
  search.set_fft_lengths(fft_lengths_up_to(longest));
  search.set_autocorrelation_fft_length(longest);
  for (const auto& [share, up_to] : {std::pair{0.3, longest}, std::pair{1.0, longest / 4}}) {
    v1::ChirpRange& range = *search.add_chirp_ranges();
    range.set_limit_hz_per_s(share * recipe.max_chirp_hz_per_s);
    range.set_fft_lengths(fft_lengths_up_to(up_to));
  }
  search.set_chirp_resolution_bins(0.1665);
  search.set_chunk_beams(1);
  search.set_chunk_overlap_beams(0.5);
  search.set_max_signals(recipe.max_signals);
  if (recipe.cells_across_band > 0) {
    search.set_version(kStrongestSearchVersion);
    search.mutable_strongest()->set_cells_across_band(recipe.cells_across_band);
  }
  set_thresholds(recipe, search);
  return search;
}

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

void add_signal(const Plan& plan, const PlantedSignal& signal, double efficiency,
                std::span<std::complex<double>> samples) {
  if (signal.type == v1::Detection::AUTOCORRELATION) {
    add_echo(plan, signal, efficiency, samples);
    return;
  }
  const double rate_hz = plan.band.sample_rate_hz;
  const double offset_hz = signal.start_frequency_hz - plan.band.base_frequency_hz;
  const double peak = signal.power / signal.fft_length / efficiency;
  for (size_t n = 0; n < samples.size(); ++n) {
    const double time_s = static_cast<double>(n) / rate_hz;
    const double share = envelope(plan, signal, time_s + 0.5 / rate_hz - signal.time_s);
    if (share == 0) continue;
    const double turns = (offset_hz + signal.chirp_rate_hz_per_s * time_s / 2) * time_s;
    samples[n] += std::polar(std::sqrt(peak * share), -2 * std::numbers::pi * turns);
  }
}

std::optional<v1::SetiRecord> find_planted(const Plan& plan, const PlantedSignal& signal,
                                           const v1::Result& result) {
  std::optional<v1::SetiRecord> strongest;
  for (const v1::SetiRecord& found : result.detections()) {
    if (!is_detection_of(plan, signal, found)) continue;
    if (!strongest || found.peak_power() > strongest->peak_power()) strongest = found;
  }
  return strongest;
}

UnitRecipe production_recipe(TelescopeMotion motion) {
  return {.name = motion == TelescopeMotion::kDrifting ? "made-up-drifting" : "made-up-tracking",
          .sample_count = 1 << 20,
          .encoding = v1::Samples::SAH_4_BIT,
          .motion = motion,
          .max_chirp_hz_per_s = 100,
          .max_signals = 30,
          .gaussian_chi_square_threshold = 1.42};
}

v1::Unit made_up_settings(const UnitRecipe& recipe) {
  v1::Unit unit;
  unit.set_format_version(kUnitFormatVersion);
  unit.set_name(recipe.name);
  unit.mutable_samples()->set_encoding(recipe.encoding);
  unit.mutable_samples()->set_count(recipe.sample_count);
  *unit.mutable_narrowband() = made_up_search(recipe);

  v1::Band& band = *unit.mutable_band();
  band.set_sample_rate_hz(recipe.sample_count / kDurationSeconds);
  band.set_base_frequency_hz(kBaseFrequencyHz);
  band.set_center_frequency_hz(kBaseFrequencyHz);
  band.set_edge_divisor(1);

  unit.set_start_julian_date(kStartJulianDate);
  for (const double share : {0, 1}) {
    v1::Pointing& pointing = *unit.add_pointings();
    pointing.set_julian_date(kStartJulianDate + share * kDurationSeconds / 86400);
    pointing.set_right_ascension_hours(12 + share * unit.narrowband().angle_range_degrees() / 15);
  }
  return unit;
}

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
