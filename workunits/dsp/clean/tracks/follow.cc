#include "workunits/dsp/clean/tracks/follow.h"

#include <array>
#include <cmath>
#include <numbers>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/clean/vectors.h"
#include "workunits/dsp/fft.h"

namespace chirpgrid::clean {
namespace {

// A spectrum's samples are summed in so many blocks, which keeps as many bins round the path.
constexpr int64_t kZoomBlocks = 32;
constexpr double kMostTurnLeftBins = 0.5;  // Within a block, that loses under 0.1% of the power.
constexpr int64_t kStepsABin = 4;
constexpr int64_t kPeakBins = 3;  // A peak reaches less far either way.
constexpr int64_t kContrastBins = 8;
constexpr int kMostSweepBins = 12;  // In one spectrum, from the line of its zoom.

// After so many spectra without the carrier, it must show itself as clearly as it did before.
constexpr int kMostMisses = 3;
constexpr double kLeastNextRatio = 4;
constexpr double kLeastRatioAfterPause = 14;
constexpr double kGateBins = 1.5;
constexpr double kGateBinsAfterPause = 3;
// A carrier's power changes by at most these factors, to the next spectrum and over a pause.
constexpr double kMostFade = 300;
constexpr double kMostChangeOverPause = 20;
// Of the band. Further on it would come round, and meet a later sweep of the same source.
constexpr double kMostSweepInPause = 0.25;
constexpr size_t kRecentPoints = 5;
constexpr size_t kPointsBeforePause = 200;

using Zoom = std::array<Sample, kZoomBlocks>;

// So that a tone stands still which lies so many bins up, and sweeps so many during the spectrum.
Zoom turned(Zoom sums, double bins, double sweep_bins) {
  Zoom phasors;
  Path(kZoomBlocks / 2.0, bins / kZoomBlocks, sweep_bins / (kZoomBlocks * kZoomBlocks))
      .make_phasors(0, phasors);
  for (int64_t i = 0; i < kZoomBlocks; ++i) sums[i] *= std::conj(phasors[i]);
  return sums;
}

class Follower {
 public:
  Follower(const Band& band, const Peak& peak)
      : band_(band),
        noise_(*peak.noise),
        length_(peak.length),
        bin_(1.0 / static_cast<double>(peak.length)),
        phasors_(peak.length) {}

  [[nodiscard]] double middle_of(int64_t start) const {
    return static_cast<double>(start) + static_cast<double>(length_) / 2;
  }

  // Turns the spectrum's samples so that a tone on this line stands still. The last line's phasors
  // serve while it is near, since the rest of the turn can be given to the blocks' sums.
  CHIRPGRID_WIDE_VECTORS Zoom zoom(int64_t start, double frequency, double drift) {
    const auto length = static_cast<double>(length_);
    if (!(std::abs(frequency - turned_frequency_) + std::abs(drift - turned_drift_) * length / 2 <
          kMostTurnLeftBins * bin_)) {
      turned_frequency_ = frequency;
      turned_drift_ = drift;
      Path(length / 2, frequency, drift).make_phasors(0, phasors_);
    }
    static const std::vector<float> window = hann_window(kZoomBlocks);
    const int64_t block = length_ / kZoomBlocks;
    const Sample* samples = &band_.samples[start];
    for_each_overlap(band_.impulses, {start, length_}, [&](SampleRange impulse) {
      if (samples != blanked_.data()) blanked_.assign(samples, samples + length_);
      samples = blanked_.data();
      std::fill_n(blanked_.begin() + (impulse.first - start), impulse.count, 0);
    });
    Zoom sums{};
    for (int64_t i = 0; i < kZoomBlocks; ++i) {
      sums[i] = window[i] * turned_sum(samples + i * block, &phasors_[i * block], block);
    }
    if (frequency == turned_frequency_ && drift == turned_drift_) return sums;
    return turned(sums, (frequency - turned_frequency_) * length,
                  (drift - turned_drift_) * length * length);
  }

  // The highest peak within the gate, or one with no power. One whose ratio is not over
  // `least_ratio` gets no contrast.
  [[nodiscard]] PathPoint peak_in(const Zoom& sums, int64_t start, double frequency,
                                  double gate_bins, double least_ratio = 0) const {
    constexpr int64_t kSteps = kZoomBlocks * kStepsABin;
    alignas(16) std::array<Sample, kSteps> padded{};
    alignas(16) std::array<Sample, kSteps> spectrum{};
    std::ranges::copy(sums, padded.begin());
    fourier_transform(padded, ExponentSign::kNegative, spectrum);
    const auto power = [&](int64_t step) -> double {
      return std::norm(spectrum[step & (kSteps - 1)]);
    };
    const auto reach = static_cast<int64_t>(gate_bins * kStepsABin);
    double most = 0;
    int64_t best = 0;
    for (int64_t step = -reach; step <= reach; ++step) {
      if (power(step) > most && power(step) >= std::max(power(step - 1), power(step + 1))) {
        most = power(step);
        best = step;
      }
    }
    PathPoint point{.time = middle_of(start), .frequency = frequency};
    if (!(most > 0)) return point;
    const double below = std::sqrt(power(best - 1));
    const double above = std::sqrt(power(best + 1));
    const double bend = std::max(2 * std::sqrt(most) - below - above, 1e-30);
    point.frequency +=
        (static_cast<double>(best) + (above - below) / (2 * bend)) * bin_ / kStepsABin;
    point.power = 4 * most * bin_ * bin_;
    const double level = std::max(noise_.level_during(point.time, point.time), 1.0);
    point.ratio = kHannEfficiency * point.power / (bin_ * noise_.track_floor_at(frequency) * level);
    if (point.ratio <= least_ratio) return point;
    std::array<float, 2 * kContrastBins> flanks{};
    for (int64_t i = 0; i < kContrastBins; ++i) {
      flanks[i] = static_cast<float>(power(best - (kPeakBins + i) * kStepsABin));
      flanks[kContrastBins + i] = static_cast<float>(power(best + (kPeakBins + i) * kStepsABin));
    }
    // So few bins measure plain noise poorly, and count only for what they have above it.
    const auto ratio_over = [&](std::span<float> bins) {
      const double beside = median_of(bins) / std::numbers::ln2 * point.ratio / most;
      return point.ratio / std::max(beside - 1, 1.0);
    };
    point.prominence = std::min(ratio_over(std::span(flanks).first(kContrastBins)),
                                ratio_over(std::span(flanks).last(kContrastBins)));
    point.contrast = ratio_over(flanks);
    // Noise gives the first term. The second is for a carrier that fills the spectrum unevenly.
    point.error = bin_ * std::sqrt(0.25 / point.contrast + 1e-4);
    return point;
  }

  // Adds points from the last one on, in one direction of time.
  void extend(int64_t start, int direction, double first_drift, std::vector<PathPoint>& points) {
    const int64_t last_start = band_.size() - length_;
    int misses = 0;
    Path line;
    size_t sure_points = points.size();
    double usual_power = points.back().power;
    while (start != (direction > 0 ? last_start : 0)) {
      start = std::clamp(start + direction * length_ / 2, int64_t{0}, last_start);
      const bool paused = misses >= kMostMisses;
      if (misses == kMostMisses) points.resize(sure_points);
      if (misses == 0) line = recent_line(points, first_drift);
      if (misses == kMostMisses) line = line_across_pause(points);
      const double frequency = line.frequency_at(middle_of(start));
      if (paused && std::abs(frequency - points.back().frequency) > kMostSweepInPause) break;
      const double least_ratio = paused ? kLeastRatioAfterPause : kLeastNextRatio;
      const PathPoint next = peak_in(zoom(start, frequency, line.drift_at(0)), start, frequency,
                                     paused ? kGateBinsAfterPause : kGateBins, least_ratio);
      const double change = std::max(next.power / usual_power, usual_power / next.power);
      const bool found =
          next.contrast > least_ratio && change < (paused ? kMostChangeOverPause : kMostFade);
      misses = found ? 0 : misses + 1;
      if (!found) continue;
      points.push_back(next);
      usual_power *= std::pow(next.power / usual_power, 0.1);
      if (evidence_since(points, sure_points) > kLeastRatioAfterPause - kLeastNextRatio) {
        sure_points = points.size();
      }
    }
    points.resize(sure_points);
  }

 private:
  // Noise passes the low threshold now and then, so the last points stand only once they add up.
  static double evidence_since(std::span<const PathPoint> points, size_t first) {
    double evidence = 0;
    for (const PathPoint& point : points.subspan(first))
      evidence += point.contrast - kLeastNextRatio;
    return evidence;
  }

  // Least squares, with a first guess at the drift that counts as much as `guess_weight` says.
  [[nodiscard]] Path fit_line(std::span<const PathPoint> points, double guess,
                              double guess_weight) const {
    const auto weight_of = [&](const PathPoint& point) {
      return 1 / (point.error * point.error + 0.01 * bin_ * bin_);
    };
    std::array<double, kPointsBeforePause> weights;
    for (size_t i = 0; i < points.size(); ++i) weights[i] = weight_of(points[i]);
    double weight = 0;
    double time = 0;
    double frequency = 0;
    for (size_t i = 0; i < points.size(); ++i) {
      weight += weights[i];
      time += weights[i] * points[i].time;
      frequency += weights[i] * points[i].frequency;
    }
    time /= weight;
    frequency /= weight;
    double spread = guess_weight;
    double trend = guess_weight * guess;
    for (size_t i = 0; i < points.size(); ++i) {
      spread += weights[i] * (points[i].time - time) * (points[i].time - time);
      trend += weights[i] * (points[i].time - time) * (points[i].frequency - frequency);
    }
    return {time, frequency, trend / spread};
  }

  // Weak points are poor ones, so more of them are needed.
  [[nodiscard]] Path recent_line(std::span<const PathPoint> points, double first_drift) const {
    const size_t wanted = points.back().contrast < 30 ? 3 * kRecentPoints : kRecentPoints;
    return fit_line(points.last(std::min(points.size(), wanted)), first_drift,
                    1 / std::pow(bin_, 4));
  }

  // One burst tells nothing of the drift, and is taken to be steady.
  [[nodiscard]] Path line_across_pause(std::span<const PathPoint> points) const {
    const std::span last = points.last(std::min(points.size(), kPointsBeforePause));
    const bool brief = std::abs(last.back().time - last.front().time) * bin_ < 3;
    return fit_line(last, 0, (brief ? 1e9 : 1) / std::pow(bin_, 4));
  }

  const Band& band_;
  const NoiseMap& noise_;
  int64_t length_;
  double bin_;
  std::vector<Sample> phasors_;
  double turned_frequency_ = INFINITY;  // These two are the line of the phasors.
  double turned_drift_ = 0;
  std::vector<Sample> blanked_;
};

// The sums were zoomed on the line. Gives the best drift near the line's, if any passes `to_beat`.
std::optional<Foothold> best_sweep(const Follower& follower, const Zoom& sums, const Peak& peak,
                                   double frequency, double drift, double to_beat) {
  std::optional<Foothold> best;
  for (int sweep_bins = -kMostSweepBins; sweep_bins <= kMostSweepBins; ++sweep_bins) {
    const PathPoint point =
        follower.peak_in(turned(sums, 0, sweep_bins), peak.start, frequency, 2, to_beat);
    if (point.ratio <= to_beat) continue;
    to_beat = point.ratio;
    best = {point, drift + sweep_bins / std::pow(static_cast<double>(peak.length), 2)};
  }
  return best;
}

}  // namespace

Foothold remeasure(const Band& band, const Peak& peak) {
  Follower follower(band, peak);
  const Zoom sums = follower.zoom(peak.start, peak.frequency, 0);
  const Foothold steady{follower.peak_in(sums, peak.start, peak.frequency, 1)};
  if (steady.point.ratio < peak.ratio / 4) return steady;  // It went with a stronger track.
  // A drift must fit clearly better than none.
  const Foothold best =
      best_sweep(follower, sums, peak, peak.frequency, 0, 1.05 * steady.point.ratio + 4)
          .value_or(steady);
  const double sweep_bins = std::abs(best.drift) * std::pow(static_cast<double>(peak.length), 2);
  if (sweep_bins < 0.7 * kMostSweepBins) return best;
  // It may be faster still, and too faint to have a peak in a shorter spectrum. Its smeared peak
  // may also lie well off its middle. From such a foothold it would be lost at the first step.
  const double frequency = best.point.frequency;
  return best_sweep(follower, follower.zoom(peak.start, frequency, best.drift), peak, frequency,
                    best.drift, best.point.ratio)
      .value_or(best);
}

Foothold foothold_on(const Band& band, const Peak& peak, const Path& path) {
  Follower follower(band, peak);
  const double frequency = path.frequency_at(follower.middle_of(peak.start));
  const double drift = path.drift_at(follower.middle_of(peak.start));
  return {follower.peak_in(follower.zoom(peak.start, frequency, drift), peak.start, frequency,
                           kGateBinsAfterPause),
          drift};
}

std::vector<PathPoint> follow(const Band& band, const Peak& peak, const Foothold& foothold) {
  Follower follower(band, peak);
  std::vector<PathPoint> points{foothold.point};
  follower.extend(peak.start, -1, foothold.drift, points);
  std::ranges::reverse(points);
  follower.extend(peak.start, 1, foothold.drift, points);
  return points;
}

}  // namespace chirpgrid::clean
