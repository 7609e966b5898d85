#include "workunits/signals/events/tracks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <unordered_set>

namespace chirpgrid::events {
namespace {

constexpr int kPointsFittedASide = 3;
// These two are what an oscillator adds between two scans, as standard deviations.
constexpr double kJitterHz = 0.5;
constexpr double kJitterHzPerS = 0.002;
// The Earth's rotation bends a track by up to twice this share of its frequency, in 1/s^2.
constexpr double kEarthCurvature = 4e-15;
// The source's own motion may change its drift by this share, and this much more, in a cadence of
// up to kUsualCadenceS. They are standard deviations.
constexpr double kDriftChangeShare = 0.1;
constexpr double kDriftChangeHzPerS = 0.01;
constexpr double kUsualCadenceS = 1800;
// A burst tells no drift, and would agree with anything in the next scan.
constexpr double kMostDriftErrorHzPerS = 0.5;
constexpr double kClearlyBetterFit = 2;  // In chi-square.
constexpr double kCrowdHz = 50e3;        // One-offs are counted so far to either side.
constexpr size_t kMostScansBridged = 8;  // On target.
constexpr size_t kMostScansAlwaysFollowed = 16;

using Triple = std::array<double, 3>;

// Least squares for a frequency, a drift and a curvature.
class ParabolaFit {
 public:
  void add(const Triple& terms, double value, double variance) {
    for (size_t i = 0; i < 3; ++i) {
      sums_.at(i) += terms.at(i) * value / variance;
      for (size_t j = 0; j < 3; ++j) normal_.at(i).at(j) += terms.at(i) * terms.at(j) / variance;
    }
  }

  [[nodiscard]] double covariance(size_t i, size_t j) const {
    const Triple& top = normal_[0];
    return cofactor(i, j) /
           (top[0] * cofactor(0, 0) + top[1] * cofactor(0, 1) + top[2] * cofactor(0, 2));
  }
  [[nodiscard]] double value(size_t i) const {
    return covariance(i, 0) * sums_[0] + covariance(i, 1) * sums_[1] + covariance(i, 2) * sums_[2];
  }

 private:
  [[nodiscard]] double cofactor(size_t i, size_t j) const {
    const auto at = [&](size_t down, size_t across) {
      return normal_.at((i + down) % 3).at((j + across) % 3);
    };
    return at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1);
  }

  std::array<Triple, 3> normal_{};
  Triple sums_{};
};

double squared(double value) { return value * value; }

double frequency_variance(const Cadence& cadence, const Mark& mark) {
  return squared(mark.frequency_error_hz) + squared(kJitterHz) +
         squared(mark.drift_hz_per_s * cadence.timing_error_s);
}

double drift_variance(const Mark& mark) {
  return squared(std::min(mark.drift_error_hz_per_s, kMostDriftErrorHzPerS)) +
         squared(kJitterHzPerS);
}

// The more points a track has, the further it is trusted. It counts on-target scans.
size_t scans_bridged_by(const Track& track) {
  return std::min(track.points().size() + 1, kMostScansBridged);
}

class TrackLinker {
 public:
  explicit TrackLinker(const Cadence& cadence) : cadence_(cadence) {}

  std::vector<LinkedTrack> link() {
    std::vector<LinkedTrack> tracks;
    for (const auto& [place, mark] : seeds()) {
      if (!taken_.insert(mark->id).second) continue;
      LinkedTrack& track = tracks.emplace_back(cadence_, cadence_.on_target[place], *mark);
      const size_t last = extend(track, place, 1);
      const size_t first = extend(track, place, -1);
      gather_signals(track);
      choose_scans(first, last, track);
    }
    count_one_offs(tracks);
    return tracks;
  }

 private:
  using Seed = std::pair<size_t, const Mark*>;  // With its scan's place among those on target.

  // Those that tell their drift choose first, and of them the strongest.
  [[nodiscard]] std::vector<Seed> seeds() const {
    std::vector<Seed> all;
    for (size_t place = 0; place < cadence_.on_target.size(); ++place) {
      for (const Mark& mark : cadence_.scans[cadence_.on_target[place]].marks) {
        if (!mark.is_dc) all.emplace_back(place, &mark);
      }
    }
    std::ranges::stable_sort(all, {}, [](const Seed& seed) {
      return std::pair(seed.second->drift_error_hz_per_s > kMostDriftErrorHzPerS / 2,
                       -seed.second->power);
    });
    return all;
  }

  [[nodiscard]] bool is_free(const Mark& mark) const {
    return !mark.is_dc && !taken_.contains(mark.id);
  }

  // A vague signal agrees with anything, so the likeliest is taken rather than the nearest.
  [[nodiscard]] double cost_of(const Track& track, size_t scan, const Mark& mark) const {
    return track.misfit(scan, mark) +
           std::log(frequency_variance(cadence_, mark) * drift_variance(mark));
  }

  [[nodiscard]] const Mark* likeliest_in(size_t scan, const Track& track) const {
    const Mark* best = nullptr;
    for (const Mark& mark : track.marks_near(scan)) {
      if (!is_free(mark) || track.misfit(scan, mark) > kMostMisfit) continue;
      if (best == nullptr || cost_of(track, scan, mark) < cost_of(track, scan, *best)) best = &mark;
    }
    return best;
  }

  // A strong signal that wanders must not take the next point of a weaker one beside it.
  [[nodiscard]] bool suits_another(size_t scan, const Mark& next, size_t last_scan,
                                   const Mark& last) const {
    const Track back(cadence_, scan, next);
    const Mark* rival = likeliest_in(last_scan, back);
    return rival != nullptr &&
           back.misfit(last_scan, *rival) + kClearlyBetterFit < back.misfit(last_scan, last);
  }

  // Gives the place of its last point that way.
  size_t extend(Track& track, size_t from, int step) {
    size_t misses = 0;
    for (size_t place = from + step;
         place < cadence_.on_target.size() && misses++ < scans_bridged_by(track); place += step) {
      const size_t scan = cadence_.on_target[place];
      const size_t last_scan = cadence_.on_target[from];
      const Mark* next = likeliest_in(scan, track);
      if (next == nullptr ||
          (track.points().size() == 1 &&
           suits_another(scan, *next, last_scan, track.points().at(last_scan)))) {
        continue;
      }
      taken_.insert(next->id);
      track.add_point(scan, *next);
      from = place;
      misses = 0;
    }
    return from;
  }

  // A signal that fades and returns, or lies in two files, has several rows in a scan.
  void gather_signals(LinkedTrack& track) {
    for (const auto& [scan, point] : track.points()) {
      std::vector<SignalId>& signals = track.signals[scan] = {point.id};
      for (const Mark& mark : track.marks_near(scan)) {
        const bool is_beside =
            mark.part == point.part &&
            mark.seen.shared_with(point.seen).length_s() > point.seen.length_s() / 2;
        if (!is_free(mark) || track.misfit(scan, mark) > kMostMisfit / (is_beside ? 4 : 1))
          continue;
        taken_.insert(mark.id);
        signals.push_back(mark.id);
      }
    }
  }

  void choose_scans(size_t first_place, size_t last_place, LinkedTrack& track) const {
    const std::vector<size_t>& on_target = cadence_.on_target;
    const size_t reach = cadence_.scans.size() <= kMostScansAlwaysFollowed
                             ? on_target.size()
                             : scans_bridged_by(track) + 1;
    track.first_scan = first_place >= reach ? on_target[first_place - reach] + 1 : 0;
    track.end_scan = last_place + reach < on_target.size() ? on_target[last_place + reach]
                                                           : cadence_.scans.size();
  }

  void count_one_offs(std::vector<LinkedTrack>& tracks) const {
    std::vector<double> lone_hz;
    for (const LinkedTrack& track : tracks) {
      if (track.points().size() == 1)
        lone_hz.push_back(track.points().begin()->second.frequency_hz);
    }
    std::ranges::sort(lone_hz);
    for (LinkedTrack& track : tracks) {
      const auto& [scan, first] = *track.points().begin();
      const RecordedBand& whole = cadence_.scans[scan].parts[first.part].band;
      const double low_hz = std::max(whole.low_hz, first.frequency_hz - kCrowdHz);
      const double high_hz = std::min(whole.high_hz, first.frequency_hz + kCrowdHz);
      const auto others = std::ranges::upper_bound(lone_hz, high_hz) -
                          std::ranges::lower_bound(lone_hz, low_hz) -
                          (track.points().size() == 1 ? 1 : 0);
      // To have seen none does not show that there are none.
      track.one_offs_a_hz = std::max(static_cast<double>(others), 0.1) / (high_hz - low_hz) /
                            static_cast<double>(cadence_.on_target.size());
    }
  }

  const Cadence& cadence_;
  std::unordered_set<SignalId> taken_;
};

}  // namespace

double Prediction::misfit(double hz, double hz_per_s, double hz_variance,
                          double drift_variance) const {
  const double shared = error_correlation * frequency_error_hz * drift_error_hz_per_s;
  hz_variance += squared(frequency_error_hz);
  drift_variance += squared(drift_error_hz_per_s);
  return (hz * hz * drift_variance - 2 * hz * hz_per_s * shared +
          hz_per_s * hz_per_s * hz_variance) /
         (hz_variance * drift_variance - shared * shared);
}

Prediction Track::at(size_t scan, double time_s) const {
  auto first = points_.lower_bound(scan);
  auto end = points_.upper_bound(scan);
  // The fit is of departures from this point's line, which keeps its sums small.
  const Mark& base = (first == points_.end() ? std::prev(first) : first)->second;
  for (int i = 0; i < kPointsFittedASide; ++i) {
    if (first != points_.begin()) --first;
    if (end != points_.end()) ++end;
  }
  const double span_s = std::min(cadence_->span_s, kUsualCadenceS);
  const double curvature_error =
      std::hypot(kEarthCurvature * base.frequency_hz,
                 (kDriftChangeShare * std::abs(base.drift_hz_per_s) + kDriftChangeHzPerS) / span_s);
  ParabolaFit fit;
  fit.add({0, 0, 1}, 0, squared(curvature_error));
  for (; first != end; ++first) {
    const Mark& mark = first->second;
    const double away_s = mark.time_s - time_s;
    // The curvature itself changes, so far points tell less.
    const double unmodelled_hz_per_s =
        curvature_error * away_s * std::min(std::abs(away_s) / span_s, 1.0) / 2;
    fit.add({1, away_s, away_s * away_s / 2}, mark.frequency_hz - base.frequency_at(mark.time_s),
            frequency_variance(*cadence_, mark) + squared(unmodelled_hz_per_s * away_s / 3));
    fit.add({0, 1, away_s}, mark.drift_hz_per_s - base.drift_hz_per_s,
            drift_variance(mark) + squared(unmodelled_hz_per_s));
  }
  const double frequency_error_hz = std::sqrt(fit.covariance(0, 0));
  const double drift_error_hz_per_s = std::sqrt(fit.covariance(1, 1));
  return {{time_s, base.frequency_at(time_s) + fit.value(0), base.drift_hz_per_s + fit.value(1),
           fit.value(2), frequency_error_hz, drift_error_hz_per_s},
          fit.covariance(0, 1) / (frequency_error_hz * drift_error_hz_per_s)};
}

double Track::misfit(size_t scan, const Mark& mark) const {
  const Prediction expected = at(scan, mark.time_s);
  return expected.misfit(mark.frequency_hz - expected.frequency_hz,
                         mark.drift_hz_per_s - expected.drift_hz_per_s,
                         frequency_variance(*cadence_, mark), drift_variance(mark));
}

std::span<const Mark> Track::marks_near(size_t scan, double margin_hz) const {
  const Scan& own = cadence_->scans[scan];
  const Prediction middle = in(scan);
  const double half_s = own.span.length_s() / 2;
  // The other signal is taken to be about as vague as the track's own.
  const double error_hz = middle.frequency_error_hz + middle.drift_error_hz_per_s * half_s +
                          std::sqrt(frequency_variance(*cadence_, points_.begin()->second));
  const double reach_hz =
      margin_hz + std::abs(middle.drift_hz_per_s) * half_s + std::sqrt(kMostMisfit) * error_hz;
  return own.marks_within({middle.frequency_hz - reach_hz, middle.frequency_hz + reach_hz});
}

std::vector<LinkedTrack> link_tracks(const Cadence& cadence) { return TrackLinker(cadence).link(); }

}  // namespace chirpgrid::events
