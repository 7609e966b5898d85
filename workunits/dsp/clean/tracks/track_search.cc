#include "workunits/dsp/clean/tracks/track_search.h"

#include <bit>
#include <cmath>

#include "workunits/dsp/clean/impulses.h"
#include "workunits/dsp/clean/screen.h"
#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/clean/tracks/follow.h"
#include "workunits/dsp/clean/tracks/steady_line.h"
#include "workunits/dsp/clean/tracks/trains.h"

namespace chirpgrid::clean {
namespace {

constexpr int kMostRounds = 12;
// Each round goes this much deeper, for new peaks and for all envelopes alike. What is weaker may
// be a skirt, or what another track's last fit has left.
constexpr double kRoundDepth = 0.02;
constexpr double kLeastPeakOverFit = 5;  // Or its first fit would not pay for itself.
// So much work takes a minute or more for the largest unit. Excision takes what is left.
constexpr size_t kMostTracks = 1000;
constexpr int kMostAttempts = 3000;

// A burst must be this strong, since weaker ones are what the search for pulses is for.
constexpr double kStrongBurstRatio = 100;
// A carrier that lasts must be this strong in most spectra, or the search would measure it better.
constexpr double kSolidRatio = 30;
// Beside a stronger one, whose envelope would otherwise take it in, less will do.
constexpr double kSolidRatioNearAnother = 12;
constexpr double kNearHz = 10;
// One that is too fast for the search must have this much in all spectra together.
constexpr double kLeastFastEvidence = 70;
// Of the power at a track's points. What has no such envelope is no carrier, and is excised.
constexpr double kLeastFittedShare = 0.5;
constexpr double kMostFittedShare = 8;
// A rise of the floor by less than this share of a carrier's power may be what is left of it.
constexpr double kMostRemains = 0.05;
constexpr double kLeastBurstContrast = 17;
// A path can be followed through the chance peaks of any wide signal, but they are lower.
constexpr float kLeastUsualProminence = 5;
constexpr double kFaintLineSigmas = 4.5;
constexpr double kSidebandReachHz = 300;
constexpr double kMostSidebandShare = 0.7;  // Of its carrier's power.

double carrier_power(const Peak& peak) {
  return peak.ratio * peak.noise->track_floor_at(peak.frequency) / (kHannEfficiency * peak.length);
}

double distance_to(const Track& track, const Peak& peak) {
  const double time = peak.start + peak.length / 2.0;
  if (time + peak.length / 2.0 < track.range.first || time - peak.length / 2.0 > track.range.end())
    return 1;
  const double near = std::clamp<double>(time, track.range.first, track.range.end());
  const double sweep = std::abs(track.path.drift_at(near)) * peak.length;
  return std::abs(wrapped_frequency(track.path.frequency_at(near) - peak.frequency)) - sweep / 2;
}

// The noise that a track was followed in still held its own skirts, and other tracks.
void judge_strength(MeasuredTrack& measured, const NoiseMap& noise) {
  Track& track = measured.track;
  const auto length = static_cast<double>(track.length);
  const auto floor_at = [&](double frequency) {
    const double excess = noise.floor_at(frequency) - noise.broad_floor_at(frequency);
    return noise.broad_floor_at(frequency) + (excess > kMostRemains * track.power ? excess : 0);
  };
  for (PathPoint& point : track.points) {
    const double level = noise.level_during(point.time - length / 2, point.time + length / 2);
    point.ratio = kHannEfficiency * point.power * length / (floor_at(point.frequency) * level);
  }
  const double frequency = track.points[track.points.size() / 2].frequency;
  measured.noise = floor_at(frequency);
  measured.history.on_ratio *= noise.track_floor_at(frequency) / floor_at(frequency);
}

class TrackSearch {
 public:
  TrackSearch(Band& band, const CleaningSettings& settings, Bursts bursts, Spectrogram& screen)
      : band_(band), settings_(settings), bursts_(bursts), screen_(screen), subtractor_(band) {}

  // Says whether another round is needed.
  bool run_round() {
    const size_t earlier = tracks_.size();
    const bool has_lines = may_hold_tracks(band_, screen_);
    if (!peaks_) peaks_ = has_lines ? all_peaks() : std::vector<Peak>();
    const std::vector<Peak>& peaks = *peaks_;
    double strongest = 0;
    for (const Peak& peak : peaks) strongest = std::max(strongest, carrier_power(peak));
    // With nothing left that shows as a peak, only noise is left to fit.
    least_power_ = std::min(strongest, least_power_) * kRoundDepth;
    bool some_wait = false;
    if (bursts_ == Bursts::kTake && (has_lines || is_uneven(band_, screen_)))
      some_wait = take_trains();
    some_wait = take_peaks(peaks) || some_wait;
    bool changed = tracks_.size() > earlier;
    for (Track& track : std::span(tracks_).first(earlier)) {
      if (is_fitted_to_the_noise(track, screen_.noise())) continue;
      subtractor_.refit(track, screen_.noise(), least_power_);
      changed = true;
    }
    if (changed) measure_again();
    return changed || some_wait;
  }

  // They are too faint to follow from one spectrum to the next, but show in the mean of all.
  void take_faint_keyed_carriers() {
    const std::vector<float>& means = screen_.mean_ratios();
    const int64_t bins = screen_.length();
    const double least =
        limit_of_mean(std::max(0.9 * screen_.recorded_frames(), 1.0), kFaintLineSigmas);
    const int64_t length = std::min<int64_t>(
        longest_length(), std::bit_floor(static_cast<uint64_t>(band_.size() / 6)));
    for (int64_t bin = 0; bin < bins && tracks_.size() < kMostTracks; ++bin) {
      if (means[bin] < least || means[bin] < means[(bin + 1) % bins] ||
          means[bin] <= means[(bin + bins - 1) % bins])
        continue;
      const Peak whole{band_.size(), 0, screen_.frequency_of(bin), means[bin], nullptr};
      const auto is_near = [&](const Track& track) { return distance_to(track, whole) * bins < 2; };
      if (!band_.is_usable(whole.frequency) || std::ranges::any_of(tracks_, is_near)) continue;
      std::optional<Track> track =
          find_keyed_carrier(band_, screen_.noise(), whole.frequency, 0.5 / bins, length);
      if (!track) continue;
      subtractor_.refit(*track, screen_.noise(), 0);
      tracks_.push_back(*std::move(track));
    }
  }

  void measure_again() {
    peaks_.reset();
    band_.zero_gaps();
    band_.impulses = find_loud_impulses(band_);
    screen_.measure(band_, screen_.length(), Spectrogram::Impulses::kLeaveOut);
  }

  // Each was last fitted with some of the others still there.
  std::vector<MeasuredTrack> finish(std::mt19937_64& random) {
    std::vector<MeasuredTrack> measured(tracks_.size());
    std::optional<double> beam;
    if (settings_.beam_crossing_s) beam = *settings_.beam_crossing_s * band_.rate_hz;
    for (size_t i = 0; i < tracks_.size(); ++i) {
      subtractor_.refit(tracks_[i], screen_.noise(), 0);
      if (const std::optional<Beat>& beat = tracks_[i].beat) {
        const double floor = screen_.noise().track_floor_at(tracks_[i].points[0].frequency);
        measured[i].history = {beat->bursts, beat->on_power / floor, {}};
        continue;
      }
      measured[i].history =
          trace_power(band_, subtractor_.baseband(), tracks_[i].length / 8.0, beam);
    }
    for (size_t i = 0; i < tracks_.size(); ++i) {
      subtractor_.replace_lost_noise(tracks_[i], screen_.noise(), random);
      measured[i].track = std::move(tracks_[i]);
      judge_strength(measured[i], screen_.noise());
    }
    return measured;
  }

 private:
  std::vector<Peak> all_peaks() {
    std::vector<Peak> peaks = find_peaks(screen_);
    int64_t length = screen_.length();
    while (length >= 4 * kShortestTrackLength) length /= 4;
    for (int64_t last = 0; last < longest_length(); length *= 4) {
      last = length = std::min(length, longest_length());
      if (length == screen_.length() || length < kShortestTrackLength / 2) continue;
      work_.measure(band_, length, Spectrogram::Impulses::kLeaveOut);
      std::ranges::move(find_peaks(work_), std::back_inserter(peaks));
    }
    std::ranges::stable_sort(peaks, std::greater(), &Peak::ratio);
    return peaks;
  }

  // These two say whether any must wait for a later round.
  bool take_trains() {
    bool some_wait = false;
    for (const TrainGuess& guess : guess_trains(band_, work_)) {
      std::optional<Track> train = measure_train(band_, guess, screen_.noise());
      const auto left_it = [&](const Track& track) { return lies_at_edges(*train, track); };
      if (!train || tracks_.size() == kMostTracks || std::ranges::any_of(tracks_, left_it))
        continue;
      if (train->power < kLeastPeakOverFit * least_power_ || may_be_remains(*train)) {
        some_wait = true;
        continue;
      }
      train->keeps_phase = keeps_its_phase(band_, *train);
      subtractor_.refit(*train, screen_.noise(), least_power_);
      tracks_.push_back(*std::move(train));
    }
    return some_wait;
  }

  bool take_peaks(const std::vector<Peak>& peaks) {
    bool some_wait = false;
    for (const Peak& peak : peaks) {
      if (tracks_.size() == kMostTracks || attempts_ == kMostAttempts) return false;
      if (!could_be_strong(peak) || was_left(peak) || is_at_an_edge(peak)) continue;
      if (carrier_power(peak) < kLeastPeakOverFit * least_power_) {
        some_wait = true;
        continue;
      }
      const Foothold foothold = remeasure(band_, peak);
      if (foothold.point.ratio < peak.ratio / 4) continue;
      if (may_be_part_of_a_track(peak)) continue;
      ++attempts_;
      take_track(peak, foothold);
    }
    return some_wait;
  }

  void take_track(const Peak& peak, const Foothold& foothold) {
    std::vector<PathPoint> points = follow(band_, peak, foothold);
    const LineWidth line = measure_line_width(band_, peak, points);
    Track track = make_track(band_, peak.length, line, std::move(points));
    if (line.better_peak) {
      const Foothold better = remeasure(band_, *line.better_peak);
      if (better.point.power > 0) {
        left_.push_back(std::move(track));
        track = make_track(band_, line.better_peak->length, line,
                           follow(band_, *line.better_peak, better));
      }
    }
    if (is_strong(track) && keeps_to_its_path(track)) {
      while (std::optional<Track> sharper = in_longer_spectra(track, peak))
        track = *std::move(sharper);
      subtractor_.refit(track, screen_.noise(), least_power_);
      const double share = fitted_share(track);
      if (share > kLeastFittedShare && share * line.line_share < kMostFittedShare)
        return tracks_.push_back(std::move(track));
      subtractor_.put_back(track);
    }
    left_.push_back(std::move(track));
  }

  // The skirts of a very strong carrier raise the floor of long spectra, so that it stands highest
  // in short ones. But the long ones measure it better.
  [[nodiscard]] std::optional<Track> in_longer_spectra(const Track& track, Peak peak) const {
    const double seen = track.last_seen() - track.first_seen();
    peak.length =
        std::min<int64_t>({4 * track.length, longest_length(),
                           static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(seen / 3)))});
    if (peak.length <= track.length) return std::nullopt;
    const double middle = track.points[track.points.size() / 2].time;
    peak.start =
        std::clamp<int64_t>(std::llround(middle) - peak.length / 2, 0, band_.size() - peak.length);
    const Foothold foothold = foothold_on(band_, peak, track.path);
    if (foothold.point.power < track.power / 100) return std::nullopt;
    std::vector<PathPoint> points = follow(band_, peak, foothold);
    const LineWidth line = measure_line_width(band_, peak, points);
    Track longer = make_track(band_, peak.length, line, std::move(points));
    const bool is_as_good = line.width * peak.length < 1.5 && keeps_to_its_path(longer) &&
                            line.line_share > (track.path.is_straight() ? 0 : kPureLineShare) &&
                            longer.last_seen() - longer.first_seen() > seen - peak.length &&
                            longer.points.size() >= 5 &&
                            (track.path.is_steady() || !longer.path.is_steady());
    return is_as_good ? std::optional(std::move(longer)) : std::nullopt;
  }

  [[nodiscard]] int64_t longest_length() const {
    return std::min<int64_t>(settings_.longest_fft,
                             std::bit_floor(static_cast<uint64_t>(band_.size() / 3)));
  }

  // What a carrier's edge leaves is a click, which excision cuts out.
  [[nodiscard]] bool is_at_an_edge(const Peak& peak) const {
    return peak.length <= 4 * kShortestTrackLength &&
           std::ranges::any_of(tracks_, [&](const Track& track) {
             const auto edge =
                 std::ranges::lower_bound(track.edges, peak.start, {}, &SampleRange::end);
             return edge != track.edges.end() && edge->first < peak.start + peak.length &&
                    track.power > 10 * carrier_power(peak);
           });
  }

  [[nodiscard]] double cn0_hz(double ratio, int64_t length) const {
    return ratio / kHannEfficiency * band_.rate_hz / static_cast<double>(length);
  }

  [[nodiscard]] bool could_be_strong(const Peak& peak) const {
    return cn0_hz(peak.ratio, peak.length) > 0.7 * least_strong_cn0_hz(band_);
  }

  // Whether it is of a carrier that was followed already, and left to the search.
  [[nodiscard]] bool was_left(const Peak& peak) const {
    return std::ranges::any_of(left_, [&](const Track& track) {
      return track.length == peak.length && distance_to(track, peak) * peak.length < 2 &&
             (peak.ratio < kStrongBurstRatio || track.fits > 0);
    });
  }

  // What the first fits leave of a keyed or fading carrier is no signal of its own. It lies on both
  // sides of the carrier alike, and another signal on one.
  [[nodiscard]] bool may_be_part_of_a_track(const Peak& peak) const {
    return std::ranges::any_of(tracks_, [&](const Track& track) {
      const double distance = distance_to(track, peak);
      if (carrier_power(peak) > kMostSidebandShare * track.power ||
          distance > band_.per_sample(kSidebandReachHz)) {
        return false;
      }
      if (track.beat) return !is_fitted_to_the_noise(track, screen_.noise());
      if (distance < 2.0 / std::min(peak.length, track.length)) return true;
      if (is_fitted_to_the_noise(track, screen_.noise())) return false;
      Peak mirror = peak;
      mirror.frequency =
          2 * track.path.frequency_at(peak.start + peak.length / 2.0) - peak.frequency;
      return remeasure(band_, mirror).point.power > carrier_power(peak) / 6;
    });
  }

  // A coarse envelope leaves a click where each of its pieces ends, and those are evenly spaced.
  [[nodiscard]] bool may_be_remains(const Track& train) const {
    const PathPoint& point = train.points.front();
    return std::ranges::any_of(tracks_, [&](const Track& track) {
      const double distance =
          std::remainder(track.path.frequency_at(point.time) - point.frequency, 1);
      return train.power < kMostSidebandShare * track.power &&
             std::abs(distance) < band_.per_sample(kSidebandReachHz) &&
             !is_fitted_to_the_noise(track, screen_.noise());
    });
  }

  [[nodiscard]] bool is_strong(const Track& track) const {
    if (bursts_ == Bursts::kLeave && is_brief(band_, track)) return false;
    std::vector<float> ratios;
    std::vector<float> prominences;
    double evidence = 0;
    for (const PathPoint& point : track.points) {
      ratios.push_back(static_cast<float>(point.ratio));
      prominences.push_back(static_cast<float>(point.prominence));
      evidence += point.contrast - 4;
    }
    if (median_of(prominences) < kLeastUsualProminence) return false;
    const double least_cn0_hz = least_strong_cn0_hz(band_);
    const double highest = std::ranges::max(ratios);
    if (highest > kStrongBurstRatio && cn0_hz(highest, track.length) > 1.5 * least_cn0_hz &&
        std::ranges::max(track.points, {}, &PathPoint::contrast).contrast > kLeastBurstContrast) {
      return true;
    }
    const double frames = 2 * (track.last_seen() - track.first_seen()) / track.length - 1;
    if (std::ssize(ratios) < std::max(0.6 * frames, 4.0)) return false;
    const double usual = median_of(ratios);
    const PathPoint& middle = track.points[track.points.size() / 2];
    const bool is_near_another = std::ranges::any_of(tracks_, [&](const Track& other) {
      return std::abs(std::remainder(other.path.frequency_at(middle.time) - middle.frequency, 1)) <
             band_.per_sample(kNearHz);
    });
    if (usual > (is_near_another ? kSolidRatioNearAnother : kSolidRatio) &&
        cn0_hz(usual, track.length) > least_cn0_hz)
      return true;
    const double drift = track.path.drift_at(middle.time);
    return std::abs(drift) * band_.rate_hz * band_.rate_hz > settings_.max_drift_hz_per_s &&
           evidence > kLeastFastEvidence && std::ssize(ratios) >= 10;
  }

  Band& band_;
  const CleaningSettings& settings_;
  Bursts bursts_;
  Spectrogram& screen_;
  Spectrogram work_;
  TrackSubtractor subtractor_;
  std::vector<Track> tracks_;
  std::optional<std::vector<Peak>> peaks_;  // They hold until the band changes.
  std::vector<Track> left_;
  double least_power_ = INFINITY;
  int attempts_ = 0;
};

}  // namespace

double MeasuredTrack::line_ratio() const {
  std::vector<float> ratios;
  for (const PathPoint& point : track.points) ratios.push_back(static_cast<float>(point.ratio));
  return median_of(ratios) / (kHannEfficiency * static_cast<double>(track.length));
}

std::vector<MeasuredTrack> remove_tracks(Band& band, const CleaningSettings& settings,
                                         Bursts bursts, Spectrogram& screen,
                                         std::mt19937_64& random) {
  TrackSearch search(band, settings, bursts, screen);
  if (find_loud_impulses(band) != band.impulses) search.measure_again();
  for (int round = 0; round < kMostRounds && search.run_round();) ++round;
  search.take_faint_keyed_carriers();
  std::vector<MeasuredTrack> tracks = search.finish(random);
  if (!tracks.empty()) search.measure_again();
  return tracks;
}

}  // namespace chirpgrid::clean
