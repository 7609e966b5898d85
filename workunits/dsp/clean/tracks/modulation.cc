#include "workunits/dsp/clean/tracks/modulation.h"

#include <cmath>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr double kWidestCombSpacingHz = 80;  // Lines further apart are signals of their own.
// Of the carrier's power. Bursts that take half of the time give their first lines 0.4.
constexpr float kLeastFirstLine = 0.2F;
constexpr float kLeastLineRatio = 6;
constexpr double kLeastCombSymmetry = 0.8;

// Smoothing stops once the carrier's highest power is this far over the noise.
constexpr float kAmpleRatio = 60;
constexpr float kLeastOnRatio = 9;
constexpr double kLeastFittingShare = 0.8;  // Of the bursts, that must keep to a period.

class CombSpectrum {
 public:
  explicit CombSpectrum(const SmoothedBaseband& smoothed)
      : bins_(padded_spectrum(smoothed.values, 2)) {}

  [[nodiscard]] int64_t size() const { return std::ssize(bins_); }
  [[nodiscard]] Sample at(int64_t bin) const { return bins_[bin & (size() - 1)]; }
  [[nodiscard]] float weaker_of_pair(int64_t bin) const {
    return std::min(std::norm(at(bin)), std::norm(at(-bin)));
  }
  [[nodiscard]] int64_t best_pair_near(double place, int64_t reach) const {
    int64_t best = std::llround(place);
    for (int64_t bin = best - reach, end = best + reach; bin <= end; ++bin) {
      if (weaker_of_pair(bin) > weaker_of_pair(best)) best = bin;
    }
    return best;
  }

 private:
  std::vector<Sample> bins_;
};

// A ratio to the noise for each smoothed value.
std::vector<float> ratios_to_noise(const Baseband& baseband, const SmoothedBaseband& smoothed) {
  constexpr int64_t kValuesAtOnce = 16;
  std::vector<float> ratios(smoothed.values.size());
  for (int64_t first = 0; first < std::ssize(ratios); first += kValuesAtOnce) {
    const int64_t end = std::min(first + kValuesAtOnce, std::ssize(ratios));
    // Where the level steps, it is known only to a frame or two.
    const auto reach = static_cast<double>(2 * baseband.noise->hop);
    const auto from = static_cast<double>(smoothed.time_of(first));
    const auto to = static_cast<double>(smoothed.time_of(end - 1));
    const double noise =
        std::max({baseband.noise_during(from - reach, from), baseband.noise_during(from, to),
                  baseband.noise_during(to, to + reach)});
    const auto weight = static_cast<float>(1 / (noise * smoothed.noise_share()));
    for (int64_t i = first; i < end; ++i) ratios[i] = std::norm(smoothed.values[i]) * weight;
  }
  return ratios;
}

// What it reaches for at least this many values.
float high_level(std::vector<float> ratios, double values) {
  return quantile_of(ratios, std::max(1 - (values + 0.5) / std::ssize(ratios), 0.0));
}

// A burst starts at half of the carrier's amplitude, and ends somewhat lower, or noise would cut it
// up. Masked samples are no pause.
std::vector<Burst> bursts_in(const Band& band, const SmoothedBaseband& smoothed,
                             std::span<const float> ratios, float on_ratio) {
  const float rise = std::max(on_ratio / 4, kLeastOnRatio);
  std::vector<Burst> bursts;
  const auto is_masked = [&](int64_t place) {
    const int64_t first = std::max<int64_t>(smoothed.time_of(place - 2), 0);
    const int64_t end = std::min(smoothed.time_of(place + 2), band.size());
    return band.recorded_share({first, end - first}) < 0.9;
  };
  for (int64_t first = 0; first < std::ssize(ratios); ++first) {
    if (ratios[first] < rise) continue;
    int64_t end = first;
    while (end < std::ssize(ratios) && (ratios[end] >= rise / 2 || is_masked(end))) ++end;
    bursts.push_back({(smoothed.time_of(first) + smoothed.time_of(end - 1)) / 2.0,
                      static_cast<double>((end - first) * smoothed.spacing)});
    first = end;
  }
  return bursts;
}

// The beam's shape must account for most of what a steady amplitude leaves unexplained.
std::optional<double> find_transit(const Band& band, const SmoothedBaseband& smoothed,
                                   std::span<const float> ratios, double beam) {
  constexpr int64_t kPointsABeam = 8;
  std::vector<double> amplitudes(static_cast<size_t>(band.size() / beam * kPointsABeam) + 1);
  double of_noise = 0;  // What it leaves unexplained, whatever the shape.
  for (size_t i = 0; i < amplitudes.size(); ++i) {
    const auto place_of = [&](double point) {
      const double place = (point * beam / kPointsABeam - smoothed.first) / smoothed.spacing;
      return std::clamp<int64_t>(std::llround(place), 0, std::ssize(ratios));
    };
    // A faint carrier is smoothed so much that one ratio may serve several points.
    const int64_t first = std::min(place_of(i - 0.5), std::ssize(ratios) - 1);
    const auto own = ratios.subspan(first, std::max<int64_t>(place_of(i + 0.5) - first, 1));
    of_noise += 0.37 / std::sqrt(own.size());
    amplitudes[i] =
        std::sqrt(std::max(std::reduce(own.begin(), own.end()) / std::ssize(own) - 1.0, 0.0));
  }
  const double total =
      std::inner_product(amplitudes.begin(), amplitudes.end(), amplitudes.begin(), 0.0);
  const double steady =
      std::pow(std::reduce(amplitudes.begin(), amplitudes.end()), 2) / std::ssize(amplitudes);
  double most = 0;
  int64_t best = 0;
  for (int64_t middle = 0; middle < std::ssize(amplitudes); ++middle) {
    double shared = 0;
    double own = 0;
    for (int64_t i = 0; i < std::ssize(amplitudes); ++i) {
      const double shape = std::exp2(-2 * std::pow(1.0 * (i - middle) / kPointsABeam, 2));
      shared += shape * amplitudes[i];
      own += shape * shape;
    }
    if (shared * shared / own <= most) continue;
    most = shared * shared / own;
    best = middle;
  }
  // At either end of a unit, a carrier that merely stops or starts fits as well.
  const int64_t margin = std::min(best, std::ssize(amplitudes) - 1 - best);
  if (total - most - of_noise > 0.15 * (total - steady - of_noise) ||
      total - steady < 3 * of_noise || margin < kPointsABeam * 3 / 4)
    return std::nullopt;
  return static_cast<double>(best) * beam / kPointsABeam;
}

// Counts the periods from the first burst to the last, along a beat that follows them.
double refined_period(std::span<const Burst> bursts, double period, double tolerance) {
  LineFit line;
  double beat = bursts.front().time;
  double beats = 0;
  for (const Burst& burst : bursts) {
    const double count = std::round((burst.time - beat) / period);
    beats += count;
    beat += count * period;
    const double miss = std::clamp(burst.time - beat, -tolerance, tolerance);
    line.add(beats, beat + miss);
    beat += miss / 2;
  }
  return line.slope();
}

}  // namespace

std::optional<Comb> find_comb(const Baseband& baseband, double rate_hz) {
  SmoothedBaseband smoothed(baseband);
  if (rate_hz > 64 * kWidestCombSpacingHz) smoothed.coarsen();
  const CombSpectrum spectrum(smoothed);
  const double bin = 1.0 / static_cast<double>(spectrum.size() * smoothed.spacing);
  const auto noise =
      static_cast<float>(baseband.noise_during(baseband.range.first, baseband.range.end()) *
                         static_cast<double>(baseband.range.count) / std::pow(smoothed.spacing, 2));
  const float carrier = std::norm(spectrum.at(0));
  // Fewer than four bursts make no comb.
  const auto nearest = static_cast<int64_t>(3.5 / baseband.range.count / bin);
  const int64_t farthest =
      std::min(static_cast<int64_t>(kWidestCombSpacingHz / rate_hz / bin), spectrum.size() / 4);
  const float least = std::max(kLeastFirstLine * carrier, 2 * kLeastLineRatio * noise);
  int64_t first = nearest;
  while (first < farthest && spectrum.weaker_of_pair(first) < least) ++first;
  if (first >= farthest) return std::nullopt;

  // Keying changes a carrier's amplitude and not its phase, so the phases of two lines that are
  // equally far from it mirror each other.
  const std::complex<double> twice_carrier =
      std::pow(std::complex<double>(spectrum.at(0)) / std::sqrt(1.0 * carrier), 2);
  auto spacing = static_cast<double>(spectrum.best_pair_near(first + 1.0, 2));
  Comb comb;
  double mirrored = 0;
  double paired = 0;
  double beside = 0;
  double total = carrier;
  for (int line = 1, missed = 0; missed < 3 && line * spacing < spectrum.size() / 3.0; ++line) {
    const int64_t place = spectrum.best_pair_near(line * spacing, 1);
    const bool seen =
        spectrum.weaker_of_pair(place) > std::max(kLeastLineRatio * noise, carrier / 100);
    missed = seen ? 0 : missed + 1;
    if (!seen) continue;
    spacing = static_cast<double>(place) / line;
    const std::complex<double> above = spectrum.at(place);
    const std::complex<double> below = spectrum.at(-place);
    mirrored += (above * below * std::conj(twice_carrier)).real();
    paired += (std::norm(above) + std::norm(below)) / 2;
    total += std::norm(above) + std::norm(below);
    beside +=
        std::max(spectrum.weaker_of_pair(std::llround((line - 0.5) * spacing)) - 3 * noise, 0.0F);
    comb.center += (std::norm(above) - std::norm(below)) * static_cast<double>(place) * bin;
    comb.half_width = static_cast<double>(place) * bin;
  }
  // A carrier that fades, or whose frequency is modulated, has as much between these lines as on
  // them.
  const int64_t between = std::llround(spacing / 2);
  const float innermost = std::norm(spectrum.at(between)) + std::norm(spectrum.at(-between));
  if (mirrored < kLeastCombSymmetry * paired || innermost > carrier / 4 + 8 * noise ||
      beside > paired / 4)
    return std::nullopt;
  comb.spacing = spacing * bin;
  comb.center /= total;
  comb.duty = carrier / total;
  comb.on_power = carrier / std::pow(static_cast<double>(smoothed.values.size()) * comb.duty, 2);
  return comb;
}

std::optional<double> find_period(std::span<const Burst> bursts, double least_share) {
  if (bursts.size() < 3) return std::nullopt;
  std::vector<float> steps;
  std::vector<float> lengths;
  for (size_t i = 1; i < bursts.size(); ++i) {
    steps.push_back(static_cast<float>(bursts[i].time - bursts[i - 1].time));
    lengths.push_back(static_cast<float>(bursts[i].length));
  }
  // Where bursts are missing, steps are multiples of the period.
  const double guess = quantile_of(steps, least_share / 2);
  const double tolerance = std::clamp<double>(median_of(lengths) / 2, 0.02 * guess, 0.12 * guess);
  double time = 0;
  double periods = 0;
  double fitting = 0;
  double period = guess;
  for (size_t i = 1; i < bursts.size(); ++i) {
    const double step = bursts[i].time - bursts[i - 1].time;
    const double count = std::max(std::round(step / period), 1.0);
    if (std::abs(step - count * period) > tolerance) continue;
    time += step;
    periods += count;
    ++fitting;
    period = (time + guess) / (periods + 1);
  }
  const auto all = static_cast<double>(steps.size());
  if (fitting < kLeastFittingShare * all || fitting < least_share * periods) return std::nullopt;
  return refined_period(bursts, time / periods, tolerance);
}

PowerHistory trace_power(const Band& band, const Baseband& baseband, double least_duration,
                         std::optional<double> beam) {
  SmoothedBaseband smoothed(baseband);
  SmoothedBaseband chosen = smoothed;
  std::vector<float> ratios;
  float highest = 0;
  for (; highest < kAmpleRatio && smoothed.values.size() >= 4; smoothed.coarsen()) {
    std::vector<float> own = ratios_to_noise(baseband, smoothed);
    const float level = high_level(own, least_duration / static_cast<double>(smoothed.spacing));
    if (level <= highest) continue;
    highest = level;
    ratios = std::move(own);
    chosen = smoothed;
  }
  PowerHistory history;
  if (ratios.empty()) return history;
  // Its own power tells when it is on. A ratio is also high where the noise pauses.
  std::vector<float> powers;
  for (const Sample value : chosen.values) powers.push_back(std::norm(value));
  const float on_power =
      high_level(powers, least_duration / static_cast<double>(chosen.spacing)) / 4;
  std::vector<float> on;
  for (size_t i = 0; i < ratios.size(); ++i) {
    if (powers[i] >= on_power) on.push_back(ratios[i]);
  }
  const float on_ratio = median_of(on);
  history.on_ratio = std::max(on_ratio - 0.5, 0.0) * chosen.noise_share();
  history.bursts = bursts_in(band, chosen, ratios, on_ratio);
  if (beam) history.transit = find_transit(band, chosen, ratios, *beam);
  return history;
}

}  // namespace chirpgrid::clean
