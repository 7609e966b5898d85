#include "workunits/dsp/clean/sources/pulse_pairs.h"

#include <bit>
#include <numbers>

#include "workunits/dsp/clean/tracks/baseband.h"

namespace chirpgrid::clean {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr int64_t kLagValues = 3;  // Smoothed values that are so far apart share no noise.
constexpr int64_t kRunValues = 6;  // The products of so many are summed.
// A signal is on where it has this much more than the noise, or this share of its highest power.
constexpr double kOnOverNoise = 4;
constexpr double kOnShare = 1.0 / 8;
constexpr double kMostPhaseErrorRad = 0.2;
constexpr double kGroupsASpan = 24;
constexpr double kLongGroupsASpan = 6;
constexpr size_t kLeastRuns = 8;
constexpr size_t kLeastGroups = 4;
// Twice the lag can make the drift no more than this much surer.
constexpr double kMostGainADoubling = 2.8;
// Shares of the coherence at the shortest lag.
constexpr double kWholeCoherence = 0.8;
constexpr double kWidthCoherence = 0.6;
constexpr double kLeastCoherence = 0.1;
constexpr double kClearOverNoise = 2;    // With less, noise adds over 1 dB to a signal's power.
constexpr double kWidthTimesLag = 0.38;  // Of a Gaussian spectrum, where that coherence is left.
constexpr double kClearDriftSigmas = 4;
constexpr int kMostPasses = 3;
// Of its width: no real signal keeps its spectrum's shape more exactly.
constexpr double kLeastCentreError = 0.005;

// The sum of the products of a run of values.
struct PairSum {
  double time = 0;
  std::complex<double> product;
  double power = 0;
};

// Only of the runs in which the signal is on.
std::vector<PairSum> sum_pairs(const SmoothedBaseband& smoothed, double noise) {
  const std::vector<Sample>& values = smoothed.values;
  std::vector<PairSum> sums;
  double highest = 0;
  for (int64_t first = 0; first + kRunValues + kLagValues <= std::ssize(values);
       first += kRunValues) {
    Sample product;
    float weight = 0;
    float moment = 0;
    for (int64_t i = 0; i < kRunValues; ++i) {
      const Sample own = values[first + i + kLagValues] * std::conj(values[first + i]);
      const float size = std::sqrt(std::norm(own));
      product += own;
      weight += size;
      moment += size * static_cast<float>(i);
    }
    if (!(weight > 0)) continue;
    const double offset = (moment / weight + kLagValues / 2.0) * smoothed.spacing;
    sums.push_back({smoothed.time_of(first) + offset, product, weight / kRunValues});
    highest = std::max(highest, sums.back().power);
  }
  const double least = std::min(kOnOverNoise * noise * smoothed.noise_share(), kOnShare * highest);
  std::erase_if(sums, [&](const PairSum& sum) { return sum.power < least; });
  return sums;
}

// The normal equations of a line through the phases, each weighted by its product's size.
struct PhaseMoments {
  double weight = 0;
  double time = 0;
  double squared_time = 0;
  double phase = 0;
  double timed_phase = 0;

  void add(double when, std::complex<double> product) {
    weight += product.real();
    time += product.real() * when;
    squared_time += product.real() * when * when;
    phase += product.imag();
    timed_phase += product.imag() * when;
  }
  [[nodiscard]] PhaseMoments without(const PhaseMoments& part) const {
    return {weight - part.weight, time - part.time, squared_time - part.squared_time,
            phase - part.phase, timed_phase - part.timed_phase};
  }
  [[nodiscard]] double spread() const { return squared_time - time * time / weight; }
  [[nodiscard]] double slope() const { return (timed_phase - phase * time / weight) / spread(); }
};

// In radians.
struct PhaseLine {
  double time = 0;
  double phase = 0;
  double slope = 0;
  double phase_error = 0;
  double slope_error = 0;
  double slow_slope_error = 0;
  bool is_step = false;
  double coherence = 0;  // The sum of the products along the line.
  double on_power = 0;

  [[nodiscard]] std::complex<double> along(const PairSum& sum) const {
    return sum.product * std::polar(1.0, -phase - slope * (sum.time - time));
  }
};

// Stretches of time, so many to the whole span at most. Pauses have none.
std::vector<PhaseMoments> group_phases(std::span<const PairSum> sums, const PhaseLine& line,
                                       double most) {
  const double longest = (sums.back().time - sums.front().time) / most;
  std::vector<PhaseMoments> groups;
  double start = -INFINITY;
  for (const PairSum& sum : sums) {
    if (sum.time > start + longest) {
      groups.emplace_back();
      start = sum.time;
    }
    groups.back().add(sum.time - line.time, line.along(sum));
  }
  return groups;
}

// The slope's error, from leaving out each group in turn.
std::optional<double> jackknife(std::span<const PhaseMoments> groups, const PhaseMoments& all) {
  if (groups.size() < kLeastGroups) return std::nullopt;
  double squares = 0;
  double weight_squares = 0;
  for (const PhaseMoments& group : groups) {
    if (!(all.without(group).spread() > 0)) return std::nullopt;
    squares += std::pow(all.without(group).slope() - all.slope(), 2);
    weight_squares += group.weight * group.weight;
  }
  // Few groups measure the error itself poorly.
  const double count = all.weight * all.weight / weight_squares;
  return std::sqrt(squares) * (1 + 2 / std::max(count - 2, 1.0));
}

// Whether one jump explains as much as this slope does, as when two stations take turns. The
// groups' phases count from the sloping line.
bool fits_a_step(std::span<const PhaseMoments> groups, const PhaseMoments& all, double slope) {
  const double whole = all.phase + slope * all.time;
  PhaseMoments after = all;
  return std::ranges::any_of(groups.first(groups.size() - 1), [&](const PhaseMoments& group) {
    after = after.without(group);
    const double weight = after.weight * (all.weight - after.weight) / all.weight;
    const double excess = after.phase + slope * after.time - whole * after.weight / all.weight;
    return weight > 0 && excess * excess / weight > slope * slope * all.spread();
  });
}

// `known_slope` is what the values have been turned by already.
std::optional<PhaseLine> fit_phases(std::span<const PairSum> sums, double known_slope) {
  if (sums.size() < kLeastRuns) return std::nullopt;
  PhaseLine line;
  std::complex<double> total;
  double power = 0;
  for (const PairSum& sum : sums) {
    total += sum.product;
    power += sum.power;
    line.time += sum.power * sum.time;
  }
  line.time /= power;
  line.phase = std::arg(total);
  PhaseMoments all;
  for (int round = 0; round < 3; ++round) {
    if (round > 0) {
      line.slope += all.slope();
      line.phase += (all.phase - all.slope() * all.time) / all.weight;
    }
    all = {};
    for (const PairSum& sum : sums) all.add(sum.time - line.time, line.along(sum));
    if (!(all.weight > 0 && all.spread() > 0)) return std::nullopt;
  }
  double slope_variance = 0;
  for (const PairSum& sum : sums) {
    const std::complex<double> own = line.along(sum);
    line.phase_error += std::pow(own.imag() / all.weight, 2);
    slope_variance += std::pow(own.imag() * (sum.time - line.time) / all.spread(), 2);
    line.on_power += own.real() * own.real() / (all.weight * kRunValues);
  }
  line.phase_error = std::sqrt(line.phase_error);
  // A whole burst is one group, since any two bursts lie on a line.
  const std::vector<PhaseMoments> groups = group_phases(sums, line, kGroupsASpan);
  const std::optional<double> by_groups = jackknife(groups, all);
  if (!by_groups || line.phase_error > kMostPhaseErrorRad) return std::nullopt;
  line.slope_error = std::max(*by_groups, std::sqrt(slope_variance));
  // Fading moves a signal's centre slowly, which only long groups show.
  line.slow_slope_error = jackknife(group_phases(sums, line, kLongGroupsASpan), all).value_or(0);
  line.is_step = fits_a_step(groups, all, known_slope + line.slope);
  line.coherence = all.weight;
  return line;
}

// Moves the line by what the phases at this lag show, and turns the values so that it stands still.
void follow_phases(const PhaseLine& phases, SmoothedBaseband& smoothed, CentreLine& line) {
  const auto spacing = static_cast<double>(smoothed.spacing);
  const double per_radian = 1 / (kTurn * kLagValues * spacing);
  line.frequency = line.frequency_at(phases.time) + phases.phase * per_radian;
  line.drift += phases.slope * per_radian;
  line.time = phases.time;
  line.frequency_error = phases.phase_error * per_radian;
  line.drift_error =
      std::max(phases.slope_error * per_radian, line.drift_error / kMostGainADoubling);
  std::vector<Sample> phasors(smoothed.values.size());
  Path((phases.time - static_cast<double>(smoothed.first)) / spacing,
       phases.phase * per_radian * spacing, phases.slope * per_radian * spacing * spacing)
      .make_phasors(0, phasors);
  for (size_t i = 0; i < phasors.size(); ++i) smoothed.values[i] *= std::conj(phasors[i]);
}

std::optional<CentreLine> measure_along(const Band& band, SampleRange range, const Path& guide,
                                        double reach, double noise) {
  // At the first lag, what lies at the end of the reach turns by a radian or less.
  const auto spacing = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::clamp(
      1 / (kTurn * kLagValues * reach), 1.0, 1.0 * range.count / kLeastCentreLineSamples))));
  const int64_t block = std::max<int64_t>(spacing / 4, 1);
  SmoothedBaseband smoothed(range.first, block, still_blocks(band, guide, range, block));
  while (smoothed.spacing < spacing) smoothed.coarsen();

  CentreLine line{.frequency = guide.frequency_at(0), .drift = guide.drift_at(0)};
  double whole = 0;
  double last_share = 1;
  double duration = 0;
  double slow_error = 0;
  double disagreement = 0;
  bool is_step = false;
  bool is_power_noisy = false;
  for (;; smoothed.coarsen()) {
    const std::vector<PairSum> sums = sum_pairs(smoothed, noise);
    const auto lag = static_cast<double>(kLagValues * smoothed.spacing);
    const std::optional<PhaseLine> phases = fit_phases(sums, line.drift * kTurn * lag);
    if (!phases && whole == 0 && !sums.empty()) continue;  // A narrower filter may yet show it.
    if (whole == 0 && !phases) return std::nullopt;
    // Once the line is known, a phase far from it is what is left of a coherence that was lost.
    const double turned = phases && whole > 0 ? std::cos(phases->phase) : 1;
    const double coherence = phases ? phases->coherence * turned * lag : 0;
    whole = std::max(whole, coherence);
    const double share = coherence / whole;
    if (share < kWidthCoherence && line.width == 0) {
      line.width =
          kWidthTimesLag / lag * std::exp2((kWidthCoherence - share) / (last_share - share));
    }
    if (share < kLeastCoherence) break;
    // The wide filters of short lags pass neighbours, so a faint line may never seem whole again.
    if (line.width == 0 && (share > kWholeCoherence || is_power_noisy)) {
      line.on_ratio = phases->on_power / noise;
      const double mean_power = phases->coherence / static_cast<double>(kRunValues * sums.size());
      is_power_noisy = mean_power < kClearOverNoise * noise * smoothed.noise_share();
    }
    const double error = phases->slope_error / (kTurn * lag);
    // A drift is the same at every lag. A spectrum that changes its shape gives each another.
    if (line.drift_error > 0) {
      disagreement = std::max(disagreement, std::abs(phases->slope) / (kTurn * lag) -
                                                2 * std::hypot(error, line.drift_error));
    }
    if (line.drift_error == 0 || error < line.drift_error) {
      follow_phases(*phases, smoothed, line);
      slow_error = phases->slow_slope_error / (kTurn * lag);
      is_step = phases->is_step;
    }
    duration = std::max(duration, sums.back().time - sums.front().time);
    last_share = share;
  }
  if (is_step && std::abs(line.drift) > kClearDriftSigmas * line.drift_error) return std::nullopt;
  // A change of shape moves the centre only within the line. More came from its neighbours.
  if (line.width > 0) disagreement = std::min(disagreement, 2 * line.width / duration);
  line.drift_error = std::max({line.drift_error, slow_error, disagreement});
  line.frequency_error = std::hypot(line.frequency_error, kLeastCentreError * line.width);
  line.drift_error = std::hypot(line.drift_error, kLeastCentreError * line.width / duration);
  return line;
}

}  // namespace

// The smoothing draws the line towards its guide, so one that has moved far is measured again.
std::optional<CentreLine> measure_centre_line(const Band& band, SampleRange range,
                                              const Path& guide, double reach, double noise) {
  std::optional<CentreLine> line = measure_along(band, range, guide, reach, noise);
  double guide_drift = guide.drift_at(0);
  for (int pass = 1; line && pass < kMostPasses; ++pass) {
    if (std::abs(line->drift - guide_drift) < kClearDriftSigmas * line->drift_error) break;
    guide_drift = line->drift;
    line = measure_along(band, range, Path(line->time, line->frequency, line->drift), reach, noise);
  }
  if (line && std::abs(line->drift) < kClearDriftSigmas * line->drift_error) line->drift = 0;
  return line;
}

}  // namespace chirpgrid::clean
