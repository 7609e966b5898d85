#include "workunits/seti/synth/test_signal.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workunits/dsp/dechirp.h"
#include "workunits/dsp/fft.h"
#include "workunits/seti/check/recheck_record.h"

namespace chirpgrid {
namespace {

// Noise's own detections are seldom further over their thresholds.
constexpr double kLeastMargin = 1.02;
constexpr double kMostMargin = 1.06;
// A signal raises the mean that it is measured against, so it may have only this share of the
// power.
constexpr double kMostShareOfPower = 0.6;
// Under this length, a burst has more power than all of the band's noise.
constexpr uint32_t kAmpleFftLength = 128;
// Chi-squares change slowly with a Gaussian's height, so they get only this share of the margin.
constexpr double kChiSquareMarginShare = 0.2;
// Under the null chi-square's threshold. With less, a fit would need no height at all.
constexpr double kLeastChiSquareGap = 0.6;
constexpr int kGaussianSteps = 16;

uint32_t draw_below(uint32_t end, std::mt19937_64& random) { return random() % end; }

// Signals go where this is highest. At 0, none fits. A tone at any but the longest length would
// show at longer ones and at many rates too, and a unit that stops at 30 detections would overflow.
double fitness(const Plan& plan, v1::Detection::Type type, const LengthPlan& length) {
  const auto room_for = [](double threshold, uint32_t powers) {
    const double share = kMostMargin * threshold / powers;
    return share > kMostShareOfPower ? 0 : std::min(kMostShareOfPower / share / 4, 1.0);
  };
  const double for_bursts = std::min(1.0 * length.fft_length / kAmpleFftLength, 1.0);
  switch (type) {
    case v1::Detection::SPIKE:
      return length.fft_length * room_for(plan.spikes.threshold, length.fft_length);
    case v1::Detection::AUTOCORRELATION:
      return room_for(4 * plan.autocorrelations.threshold, length.fft_length);
    case v1::Detection::GAUSSIAN:
      return length.fft_length;
    case v1::Detection::PULSE:
      return for_bursts * room_for(1.5 * plan.pulses.threshold, length.chunks.length);
    default:
      return for_bursts * room_for(3 * plan.triplet_threshold, length.chunks.length);
  }
}

// The spectra whose powers a fold sums into one bin of its profile.
std::vector<uint32_t> folded_spectra(Period period, uint32_t level, uint32_t profile_bin) {
  std::vector<uint32_t> phases{profile_bin};
  while (level-- > 0) {
    const uint32_t second_half = ((period.profile_length() >> level) + 1) / 2;
    for (size_t i = 0, size = phases.size(); i < size; ++i)
      phases.push_back(phases[i] + second_half);
  }
  std::vector<uint32_t> spectra;
  for (uint32_t row = 0; row < period.base_folds; ++row) {
    for (const uint32_t phase : phases) spectra.push_back(period.row_start(row) + phase);
  }
  return spectra;
}

// What to add to `part` of `total`, the sum of `count` powers, so that it is `ratio` times their
// mean afterwards.
double power_lacking(double part, double total, double count, double ratio) {
  const double share = std::min(ratio / count, 0.9);
  return (share * total - part) / (1 - share);
}

// Moves a series a step towards one that just passes. As in noise's own Gaussians, a rough baseline
// gives as much of the null chi-square as the fit may have. That lets the peak be low, and holds
// only at this very rate.
void shape_gaussian(const GaussianPlan& shape, const GaussianFit& fit, double margin,
                    std::span<double> series) {
  const double chi_margin = 1 + kChiSquareMarginShare * (margin - 1);
  const double chi_square = std::min(shape.chi_square_threshold / chi_margin,
                                     shape.null_chi_square_threshold - kLeastChiSquareGap);
  const double roughening =
      std::clamp(std::sqrt(std::max(chi_square, 0.0) / fit.chi_square), 0.8, 1.2) - 1;
  // The gap between the two chi-squares grows about as the height to the power of 1.5.
  double height = margin * shape.peak_power_threshold * fit.baseline;
  if (const double gap = fit.null_chi_square - fit.chi_square; fit.height > height / 2 && gap > 0) {
    const double wanted_gap = chi_margin * shape.null_chi_square_threshold - chi_square;
    height = std::max(height, fit.height * std::min(std::pow(wanted_gap / gap, 1 / 1.5), 1.5));
  }
  const double mean =
      std::reduce(series.begin(), series.end()) / static_cast<double>(series.size());
  const size_t spectra_per_point = series.size() / shape.series_length;
  for (size_t i = 0; i < series.size(); ++i) {
    const auto distance =
        static_cast<uint32_t>(std::abs(static_cast<int>(i / spectra_per_point - fit.position)));
    series[i] += distance <= 2 * shape.half_width
                     ? (height - fit.height) * mean * shape.weights[distance]
                     : roughening * (series[i] - fit.baseline * mean);
    series[i] = std::max(series[i], 0.0);
  }
}

}  // namespace

std::vector<uint32_t> pairs_to_plant_at(const Plan& plan, v1::Detection::Type type) {
  const uint32_t position = type == v1::Detection::GAUSSIAN ? plan.gaussians.first_position : 0;
  std::vector<uint32_t> pairs;
  double best = 0;
  for (uint32_t pair = 0; pair < plan.pair_count(); ++pair) {
    if (!is_searched(plan, type, {pair, 1, position})) continue;
    const double own = fitness(plan, type, plan.length_of(pair));
    if (own > best) pairs.clear();
    best = std::max(best, own);
    if (own == best && own > 0) pairs.push_back(pair);
  }
  // A Gaussian shows at enough nearby rates to overflow one such unit in five. So it comes late in
  // the search, where that cuts few of the other signals off.
  if (type == v1::Detection::GAUSSIAN && !plan.rule.uses_cells) {
    pairs.erase(pairs.begin(), pairs.begin() + std::ssize(pairs) * 9 / 10);
  }
  return pairs;
}

TestSignal::TestSignal(const Plan& plan, v1::Detection::Type type, std::mt19937_64& random)
    : margin_(std::uniform_real_distribution<>(kLeastMargin, kMostMargin)(random)),
      added_(plan.sample_count) {
  const std::vector<uint32_t> pairs = pairs_to_plant_at(plan, type);
  place_.set_type(type);
  place_.set_pair(pairs.at(draw_below(pairs.size(), random)));
  const LengthPlan& length = plan.length_of(place_.pair());
  // A short lag would show at nearly every rate.
  const uint32_t quarter = length.fft_length / 4;
  place_.set_bin(type == v1::Detection::AUTOCORRELATION
                     ? quarter + draw_below(quarter, random)
                     : 1 + draw_below(length.fft_length - 1, random));
  const uint32_t chunk_length = length.chunks.length;
  if (type == v1::Detection::GAUSSIAN) {
    const GaussianPlan& shape = plan.gaussians;
    place_.set_position(shape.first_position +
                        draw_below(shape.end_position - shape.first_position, random));
  } else if (type == v1::Detection::PULSE) {
    place_.set_position(draw_below(length.chunks.count, random));
    const std::vector<Period> periods = trial_periods(chunk_length);
    const Period period = periods[draw_below(periods.size(), random)];
    // Three to five bursts are strong enough to be a triplet or a spike too.
    const uint32_t levels = fold_levels(chunk_length);
    const uint32_t level = levels == 1 ? 0 : 1 + draw_below(levels - 1, random);
    place_.mutable_fold()->set_base_folds(period.base_folds);
    place_.mutable_fold()->set_period_steps(period.steps);
    place_.mutable_fold()->set_level(level);
    bursts_ = folded_spectra(period, level, draw_below(period.profile_length() >> level, random));
  } else if (type == v1::Detection::TRIPLET) {
    place_.set_position(draw_below(length.chunks.count, random));
    const uint32_t gap = 2 + draw_below(std::max((chunk_length - 1) / 2, 2U) - 1, random);
    const uint32_t first = draw_below(chunk_length - 2 * gap, random);
    bursts_ = {first, first + gap, first + 2 * gap};
    place_.mutable_triplet()->set_first(bursts_[0]);
    place_.mutable_triplet()->set_middle(bursts_[1]);
    place_.mutable_triplet()->set_last(bursts_[2]);
  } else {
    place_.set_position(draw_below(length.spectra, random));
  }
}

template <class Change>
void TestSignal::change_spectrum(const PreparedUnit& unit, uint32_t spectrum, Change change) {
  const uint32_t bins = unit.plan.length_of(place_.pair()).fft_length;
  const uint32_t first = spectrum * bins;
  const double chirp = unit.plan.chirp_turns_per_sample_squared(place_.pair());
  std::vector<std::complex<double>> samples(bins);
  std::vector<std::complex<double>> amplitudes(bins);
  dechirp(unit.samples, first, {.per_sample_squared = chirp}, samples);
  fourier_transform(samples, ExponentSign::kPositive, amplitudes);
  change(amplitudes);
  fourier_transform(amplitudes, ExponentSign::kNegative, samples);
  // The chirp goes back on, with (first + n)^2 multiplied out.
  std::vector<std::complex<double>> chirped(bins);
  dechirp(samples, 0, {-chirp, -std::fmod(2 * chirp * first, 1)}, chirped);
  const double turns = -std::fmod(chirp * first * first, 1);
  const std::complex<double> scale =
      std::polar(1 / std::sqrt(unit.plan.mean_sample_power) / bins, 2 * std::numbers::pi * turns);
  for (uint32_t n = 0; n < bins; ++n) added_[first + n] += std::complex<float>(scale * chirped[n]);
}

void TestSignal::add_power(const PreparedUnit& unit, uint32_t spectrum, double power) {
  change_spectrum(unit, spectrum, [&](std::vector<std::complex<double>>& amplitudes) {
    const std::complex<double> now = amplitudes[place_.bin()];
    const double wanted = std::sqrt(std::max(std::norm(now) + power, 0.0));
    std::ranges::fill(amplitudes, 0);
    amplitudes[place_.bin()] = std::polar(wanted, std::arg(now)) - now;
  });
}

void TestSignal::correct_spike(const PreparedUnit& unit) {
  PairPowers powers(unit, place_.pair());
  const double bins = powers.length().fft_length;
  add_power(unit, place_.position(),
            power_lacking(powers.power(place_.position(), place_.bin()),
                          bins * powers.spectrum_mean(place_.position()), bins,
                          margin_ * unit.plan.spikes.threshold));
}

// An echo is a ripple across the spectrum's powers.
void TestSignal::correct_autocorrelation(const PreparedUnit& unit) {
  const std::vector<double> powers = PairPowers(unit, place_.pair()).spectrum(place_.position());
  const std::vector<double> lags = cosine_transform(powers);
  const double total = std::reduce(powers.begin(), powers.end());
  if (total == 0) return;
  const auto bins = static_cast<double>(powers.size());
  const double now = lags[place_.bin()];
  const double lacking =
      power_lacking(now * now, std::inner_product(lags.begin(), lags.end(), lags.begin(), 0.0),
                    bins, margin_ * unit.plan.autocorrelations.threshold);
  const double depth = (std::copysign(std::sqrt(now * now + lacking), now) - now) / total;
  change_spectrum(unit, place_.position(), [&](std::vector<std::complex<double>>& amplitudes) {
    for (size_t k = 0; k < amplitudes.size(); ++k) {
      const double angle = std::numbers::pi * place_.bin() * (static_cast<double>(k) + 0.5) / bins;
      amplitudes[k] *= std::sqrt(std::max(1 + depth * std::cos(angle), 0.0)) - 1;
    }
  });
}

void TestSignal::correct_gaussian(const PreparedUnit& unit) {
  const std::vector<double> now = PairPowers(unit, place_.pair()).series(place_.bin());
  std::vector<double> wanted = now;
  for (int step = 0; step < kGaussianSteps; ++step) {
    const std::optional<GaussianFit> fit =
        GaussianSeries(unit.plan, place_.pair(), place_.bin(), wanted).fit_at(place_.position());
    if (!fit) return;
    shape_gaussian(unit.plan.gaussians, *fit, margin_, wanted);
  }
  for (uint32_t spectrum = 0; spectrum < now.size(); ++spectrum) {
    add_power(unit, spectrum, wanted[spectrum] - now[spectrum]);
  }
}

void TestSignal::correct_pulse(const PreparedUnit& unit) {
  PairPowers powers(unit, place_.pair());
  const Chunk chunk(powers, place_.bin(), place_.position());
  const Period period{place_.fold().base_folds(), place_.fold().period_steps()};
  const auto bursts = static_cast<uint32_t>(bursts_.size());
  const double threshold = fold_threshold(unit.plan.pulses.threshold, bursts,
                                          period.profile_length() >> place_.fold().level());
  double sum = 0;
  for (const uint32_t burst : bursts_) {
    sum += std::min(chunk.powers[burst], unit.plan.rule.pulse_power_cap * chunk.mean);
  }
  const double lacking = power_lacking(sum, chunk.mean * chunk.length(), chunk.length(),
                                       bursts + margin_ * (threshold - bursts));
  for (const uint32_t burst : bursts_) {
    add_power(unit, chunk.first_spectrum + burst, lacking / bursts);
  }
}

void TestSignal::correct_triplet(const PreparedUnit& unit) {
  PairPowers powers(unit, place_.pair());
  const Chunk chunk(powers, place_.bin(), place_.position());
  double sum = 0;
  for (const uint32_t burst : bursts_) sum += chunk.powers[burst];
  const double wanted = sum + power_lacking(sum, chunk.mean * chunk.length(), chunk.length(),
                                            3 * margin_ * unit.plan.triplet_threshold);
  for (const uint32_t burst : bursts_) {
    add_power(unit, chunk.first_spectrum + burst, wanted / 3 - chunk.powers[burst]);
  }
}

void TestSignal::correct(const PreparedUnit& unit) {
  switch (type()) {
    case v1::Detection::SPIKE:
      return correct_spike(unit);
    case v1::Detection::AUTOCORRELATION:
      return correct_autocorrelation(unit);
    case v1::Detection::GAUSSIAN:
      return correct_gaussian(unit);
    case v1::Detection::PULSE:
      return correct_pulse(unit);
    default:
      return correct_triplet(unit);
  }
}

void TestSignal::add_to(std::span<std::complex<float>> sum) const {
  std::ranges::transform(sum, added_, sum.begin(), std::plus());
}

std::optional<v1::SetiRecord> TestSignal::detection(const PreparedUnit& unit) const {
  RecordChecker checker(unit);
  std::optional<v1::SetiRecord> record = checker.recompute(place_);
  if (record && checker.standing(*record) != Standing::kYes) record.reset();
  return record;
}

}  // namespace chirpgrid
