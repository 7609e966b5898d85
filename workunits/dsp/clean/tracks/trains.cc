#include "workunits/dsp/clean/tracks/trains.h"

#include <numbers>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

constexpr int64_t kShortestTrainLength = 32;
constexpr int64_t kLongestTrainLength = 2048;
constexpr size_t kLeastBurstsWithGaps = 10;  // Fewer must all be there, and all be clear.
constexpr double kLeastSeenShare = 0.4;
constexpr double kLeastClearRatio = 14;
// Longer bursts make a carrier with pauses, which can be followed.
constexpr double kMostTrainDuty = 0.33;
constexpr size_t kMostFoldedBursts = 256;
constexpr int64_t kShortestBurst = 6;
constexpr double kResolvedBins = 0.02;  // Many bursts together show so small a movement.

// The samples round some bursts, turned so that the path stands still.
class Fold {
 public:
  // From `reach` before each middle to as far after it.
  Fold(const Band& band, const Path& path, std::span<const double> middles, int64_t reach)
      : span_(2 * reach), powers_(span_) {
    std::vector<Sample> phasors(span_);
    for (const double middle : middles) {
      const int64_t first = std::llround(middle) - reach;
      path.make_phasors(first, phasors);
      std::vector<std::complex<double>>& sums = sums_.emplace_back(span_ + 1);
      for (int64_t i = 0; i < span_; ++i) {
        const Sample sample =
            first + i >= 0 && first + i < band.size() ? band.samples[first + i] : 0;
        sums[i + 1] = sums[i] + std::complex<double>(sample * std::conj(phasors[i]));
        powers_[i] += std::norm(sample) / static_cast<double>(middles.size());
      }
    }
  }

  [[nodiscard]] std::complex<double> sum(size_t burst, SampleRange part) const {
    return sums_[burst][part.end()] - sums_[burst][part.first];
  }

  // What a steady tone in this part of a burst accounts for, on average.
  [[nodiscard]] double energy(SampleRange part) const {
    double total = 0;
    for (size_t burst = 0; burst < sums_.size(); ++burst) total += std::norm(sum(burst, part));
    return total / static_cast<double>(part.count * std::ssize(sums_));
  }

  // Of the whole band, on average.
  [[nodiscard]] double power(SampleRange part) const {
    return std::reduce(powers_.begin() + part.first, powers_.begin() + part.end()) /
           static_cast<double>(part.count);
  }

  [[nodiscard]] SampleRange fullest_part() const {
    SampleRange best{0, span_};
    double most = 0;
    const auto offer = [&](SampleRange part) {
      if (part.first < 0 || part.end() > span_ || part.count < kShortestBurst) return;
      if (const double own = energy(part); own > most) std::tie(most, best) = std::pair(own, part);
    };
    for (int64_t count = kShortestBurst; count <= span_; count += 1 + count / 4) {
      for (int64_t first = 0; first < span_; first += 1 + count / 6) offer({first, count});
    }
    for (int64_t step = 1 + best.count / 8; step > 0; step = step * 2 / 3) {
      for (const int64_t move : {-step, step}) {
        offer({best.first + move, best.count - move});
        offer({best.first, best.count + move});
      }
    }
    return best;
  }

 private:
  int64_t span_;
  std::vector<double> powers_;
  std::vector<std::vector<std::complex<double>>> sums_;
};

// The times of the beat that lie nearest to the blips.
std::vector<double> beats_of(std::span<const Blip> blips, double period) {
  std::complex<double> turns;
  for (const Blip& blip : blips)
    turns += std::polar(1.0, 2 * std::numbers::pi * blip.time / period);
  const double phase = std::arg(turns) / (2 * std::numbers::pi) * period;
  std::vector<double> beats;
  for (const Blip& blip : blips) {
    const double beat = blip.time - std::remainder(blip.time - phase, period);
    if (beats.empty() || beat > beats.back() + period / 2) beats.push_back(beat);
  }
  return beats;
}

std::vector<double> some_to_fold(std::span<const double> values) {
  std::vector<double> some(std::min(values.size(), kMostFoldedBursts));
  for (size_t i = 0; i < some.size(); ++i)
    some[i] = values[i * (values.size() - 1) / (some.size() - 1)];
  return some;
}

Path rough_path(const TrainGuess& guess) {
  const double bin = 1.0 / static_cast<double>(guess.length);
  std::vector<PathPoint> points;
  for (const Blip& blip : guess.blips) {
    points.push_back({.time = blip.time, .frequency = blip.frequency, .error = bin / 3});
  }
  return {points, bin};
}

// The turn from a burst's first half to its second gives its frequency.
PathPoint point_of(const Fold& fold, size_t burst, SampleRange part, double time, double frequency,
                   double noise) {
  const int64_t half = part.count / 2;
  const auto count = static_cast<double>(part.count);
  const double turn = std::arg(fold.sum(burst, {part.end() - half, half}) *
                               std::conj(fold.sum(burst, {part.first, half})));
  const double power = std::norm(fold.sum(burst, part)) / (count * count);
  const double ratio = power * count / noise;
  return {.time = time,
          .frequency = frequency + turn / (std::numbers::pi * count),
          .error = std::hypot(0.5 / std::sqrt(ratio), 0.01) / count,
          .ratio = ratio,
          .contrast = ratio,
          .prominence = ratio,
          .power = power};
}

// Those that the band's ends cut short made no blips.
std::vector<Burst> all_bursts(const Band& band, Burst first, double last_time, double period) {
  const auto is_cut = [&](double time) {
    return std::min(std::abs(time), std::abs(time - static_cast<double>(band.size()))) <
           first.length;
  };
  const int64_t periods = std::llround((last_time - first.time) / period);
  std::vector<Burst> bursts;
  for (int64_t i = -1; i <= periods + 1; ++i) {
    const double time = first.time + static_cast<double>(i) * period;
    if ((i >= 0 && i <= periods) || (periods > 2 && is_cut(time)))
      bursts.push_back({time, first.length});
  }
  return bursts;
}

}  // namespace

std::vector<TrainGuess> guess_trains(const Band& band, Spectrogram& work) {
  std::vector<TrainGuess> guesses;
  const int64_t longest = std::min(kLongestTrainLength, band.size() / 32);
  for (int64_t length = kShortestTrainLength; length <= longest; length *= 4) {
    work.measure(band, length, Spectrogram::Impulses::kKeep);
    for (std::vector<Blip>& chain : find_blip_chains(work)) {
      std::vector<Burst> bursts;
      std::vector<float> ratios;
      for (const Blip& blip : chain) {
        bursts.push_back({blip.time, static_cast<double>(length)});
        ratios.push_back(static_cast<float>(blip.ratio));
      }
      const bool are_few = chain.size() < kLeastBurstsWithGaps;
      const std::optional<double> period = find_period(bursts, are_few ? 1 : kLeastSeenShare);
      if (!period || (are_few && std::ranges::min(ratios) < kLeastClearRatio)) continue;
      const double ratio = median_of(ratios);
      const double energy = ratio * work.noise().floor_at(chain.front().frequency);
      guesses.push_back({std::move(chain), length, *period, ratio, energy});
    }
  }
  std::ranges::stable_sort(guesses, std::greater(), &TrainGuess::ratio);
  return guesses;
}

std::optional<Track> measure_train(const Band& band, const TrainGuess& guess,
                                   const NoiseMap& noise) {
  const std::vector<double> beats = beats_of(guess.blips, guess.period);
  if (beats.size() < 3) return std::nullopt;
  const std::vector<double> middles = some_to_fold(beats);
  const Path path = rough_path(guess);
  const int64_t reach = std::min<int64_t>(std::llround(guess.period / 2), 3 * guess.length);
  const Fold fold(band, path, middles, reach);
  const SampleRange part = fold.fullest_part();
  const auto width = static_cast<double>(part.count);
  const double offset = static_cast<double>(part.first - reach) + width / 2;
  // What the fullest part leaves on either side shows that a burst is no longer than that.
  const SampleRange before{std::max<int64_t>(part.first - part.count, 0),
                           std::min(part.count, part.first)};
  const SampleRange after{part.end(), std::min(part.count, 2 * reach - part.end())};
  const double energy = fold.energy(part);
  if (energy < guess.energy / 2 || part.count < 2 * kShortestBurst ||
      width > kMostTrainDuty * guess.period ||
      2 * std::min(before.count, after.count) < part.count ||
      std::max(fold.energy(before), fold.energy(after)) > energy / 4) {
    return std::nullopt;
  }

  Track track;
  const double beside = (fold.energy(before) + fold.energy(after)) / 2;
  const double density = std::min(noise.track_floor_at(path.frequency_at(middles[0])), 2 * beside);
  // The band's power must rise by as much. At a carrier's edge it does not, and in a click by more.
  const double rise = (fold.power(part) - std::max(fold.power(before), fold.power(after))) * width;
  const double doubt = 4 * density * std::sqrt(width / static_cast<double>(middles.size()));
  if (rise < (energy - beside) / 2 - doubt || rise > 2 * energy + doubt) return std::nullopt;
  for (size_t i = 0; i < middles.size(); ++i) {
    const double time = middles[i] + offset;
    track.points.push_back(point_of(fold, i, part, time, path.frequency_at(time), density));
  }
  track.length = std::max(part.count + part.count / 4 + 8, kShortestTrainLength);
  track.path = Path(track.points, kResolvedBins / width);
  if (track.path.is_steady() || track.points.size() < kLeastBurstsWithGaps) {
    track.path = Path(track.points, kResolvedBins / width, Path::Shape::kSteadyInDoubt);
  }
  track.power = (energy - beside) / width;
  track.beat = {
      all_bursts(band, {beats.front() + offset, width}, beats.back() + offset, guess.period),
      track.power, density};
  const int64_t first = std::max<int64_t>(std::llround(track.beat->bursts.front().time) - reach, 0);
  const int64_t end =
      std::min<int64_t>(std::llround(track.beat->bursts.back().time) + reach, band.size());
  track.range = {first, end - first};
  return track;
}

}  // namespace chirpgrid::clean
