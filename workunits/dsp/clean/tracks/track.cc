#include "workunits/dsp/clean/tracks/track.h"

#include <array>
#include <numeric>

#include "workunits/dsp/clean/statistics.h"
#include "workunits/dsp/clean/tracks/edges.h"
#include "workunits/dsp/wide_vectors.h"

namespace chirpgrid::clean {
namespace {

// With 16 terms, such a piece reaches some 20 Hz either way. What is wider is no envelope.
constexpr double kShortestPieceS = 0.25;
constexpr double kLeastPieceSamples = 128;
constexpr int64_t kEdgeMargin = 48;
constexpr int64_t kBridgeFoot = 32;
constexpr double kFirstFitTermsASpectrum = 3;  // They reach about a bin either way.
constexpr double kStrayOverUsual = 5;
constexpr double kLeastStrayBins = 0.2;
constexpr double kLeastRoughPoints = 6;
constexpr double kSparePointsATerm = 3;
constexpr double kUsualMissBins = 0.08;
constexpr double kMostMisfit = 2;  // Chi-square for each spare point.
// Over the scatter about the path. A random walk fitted by a curve gives about 4.
constexpr double kClearMovement = 10;
constexpr double kBriefTrackS = 2;
constexpr int64_t kLongestClick = 512;
constexpr int64_t kTrackRun = 1024;

// Noise or another signal leads a point astray now and then. Such a point lies far from the line
// through its neighbours, which the others do not.
std::vector<PathPoint> with_strays_doubted(std::vector<PathPoint> points, double width) {
  if (points.size() < 5) return points;
  const auto miss_of = [&](size_t i) {
    const size_t before = i == 0 ? 1 : i + 1 == points.size() ? i - 2 : i - 1;
    const size_t after = i == 0 ? 2 : i + 1 == points.size() ? i - 1 : i + 1;
    const double share =
        (points[i].time - points[before].time) / (points[after].time - points[before].time);
    const double miss =
        points[i].frequency - std::lerp(points[before].frequency, points[after].frequency, share);
    return static_cast<float>(std::abs(miss) / std::hypot(1.0, share, 1 - share));
  };
  std::vector<float> misses;
  for (size_t i = 0; i < points.size(); ++i) misses.push_back(miss_of(i));
  std::vector<float> sorted = misses;
  const double most = std::max(kStrayOverUsual * quantile_of(sorted, 0.4), kLeastStrayBins * width);
  std::vector<PathPoint> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    const bool is_worst = (i == 0 || misses[i] >= misses[i - 1]) &&
                          (i + 1 == points.size() || misses[i] >= misses[i + 1]);
    kept.push_back(points[i]);
    if (is_worst && misses[i] > most)
      kept.back().error = std::max<double>(points[i].error, misses[i]);
  }
  return kept;
}

// Replaces each hidden stretch by a line between the levels at its sides. The values are those of
// the samples from `first` on.
void bridge(const SampleRanges& hidden, int64_t first, std::span<Sample> values) {
  int64_t clear_from = 0;
  for (size_t i = 0; i < hidden.size(); ++i) {
    const int64_t start = hidden[i].first - first;
    const int64_t end = start + hidden[i].count;
    const int64_t clear_until =
        i + 1 < hidden.size() ? hidden[i + 1].first - first : std::ssize(values);
    const int64_t before = std::min(start - clear_from, kBridgeFoot);
    const int64_t after = std::min(clear_until - end, kBridgeFoot);
    const auto mean_of = [&](int64_t from, int64_t count) {
      return std::reduce(values.begin() + from, values.begin() + from + count) /
             static_cast<float>(std::max<int64_t>(count, 1));
    };
    const Sample left = before > 0 ? mean_of(start - before, before) : mean_of(end, after);
    const Sample right = after > 0 ? mean_of(end, after) : left;
    const float span = static_cast<float>(hidden[i].count) + static_cast<float>(before + after) / 2;
    for (int64_t j = 0; j < hidden[i].count; ++j) {
      values[start + j] =
          left + (right - left) * ((static_cast<float>(j + before / 2.0) + 0.5F) / span);
    }
    clear_from = end;
  }
}

// A curve can be fitted to the chance peaks of any rough signal. A carrier keeps close to its own.
bool moves_truly(const Track& track, const LineWidth& line) {
  const auto length = static_cast<double>(track.length);
  const auto count = static_cast<double>(track.points.size());
  const double middle = track.path.frequency_at((track.first_seen() + track.last_seen()) / 2);
  double scatter = 0;
  double misfit = 0;
  double movement = 0;
  for (const PathPoint& point : track.points) {
    const double on_path = track.path.frequency_at(point.time);
    const double miss = std::pow(point.frequency - on_path, 2);
    scatter += miss;
    misfit += miss / (point.error * point.error + std::pow(kUsualMissBins / length, 2));
    movement += std::pow(on_path - middle, 2);
  }
  const bool is_pure = line.line_share > kPureLineShare && track.path.is_straight();
  if (count < (is_pure ? 3 : kLeastRoughPoints)) return false;
  // A curve can be led through scattered bursts as well.
  const double frames = 2 * (track.last_seen() - track.first_seen()) / length - 1;
  const size_t most_degree = track.length <= 4 * kShortestTrackLength ? 0
                             : count < 4 * kLeastRoughPoints          ? 1
                                                                      : 3;
  if (count < frames / 4 && track.path.degree() > most_degree) return false;
  if (movement >
      std::pow(kClearMovement, 2) * std::max(scatter, count * std::pow(0.25 * line.width, 2)))
    return true;
  const double spare = count - static_cast<double>(track.path.degree() + 1);
  return misfit < kMostMisfit * spare &&
         (is_pure || (count > frames / 2 && spare > kSparePointsATerm * track.path.degree()));
}

}  // namespace

Track make_track(const Band& band, int64_t length, const LineWidth& line,
                 std::vector<PathPoint> points) {
  Track track;
  track.length = length;
  track.points = with_strays_doubted(std::move(points), line.width);
  track.path = Path(track.points, line.width);
  if (!moves_truly(track, line)) {
    const bool is_line = line.line_share > kPureLineShare && length > 4 * kShortestTrackLength;
    track.path = Path(track.points, line.width,
                      is_line ? Path::Shape::kSteadyInDoubt : Path::Shape::kSteady);
  }
  std::vector<float> powers;
  for (const PathPoint& point : track.points) powers.push_back(static_cast<float>(point.power));
  track.power = median_of(powers);
  // A steady carrier may come back at any time. A curve is not known far beyond its points.
  track.range = {0, band.size()};
  if (!track.path.is_steady()) {
    const int64_t first = std::max<int64_t>(std::llround(track.first_seen()) - length, 0);
    const int64_t end = std::min<int64_t>(std::llround(track.last_seen()) + length, band.size());
    track.range = {first, end - first};
  }
  return track;
}

double drift_error_of(const Track& track, double time) {
  const double seen = track.last_seen() - track.first_seen();
  const double near = std::clamp(time, track.points.front().time, track.points.back().time);
  const double error = std::hypot(track.path.drift_error_at(near),
                                  0.03 / (static_cast<double>(track.length) * seen));
  // The lines of a comb are sharp only if it keeps to the path.
  return track.comb || track.keeps_phase ? std::min(error, 4 / (seen * seen)) : error;
}

bool is_brief(const Band& band, const Track& track) {
  const double seen = static_cast<double>(track.points.size() * track.length) / 2;
  return seen < std::min(kBriefTrackS * band.rate_hz, static_cast<double>(band.size()) / 4);
}

bool jumps_during(const Track& track, SampleRange range) {
  const auto edge = std::ranges::lower_bound(track.edges, range.first, {}, &SampleRange::end);
  const std::vector<EnvelopePiece>& pieces = track.envelope.pieces();
  const auto piece = std::ranges::lower_bound(pieces, range.first, {}, &EnvelopePiece::end);
  return (edge != track.edges.end() && edge->first <= range.end()) ||
         (piece != pieces.end() && piece->end <= range.end() &&
          piece->terms >= kEnvelopeTerms * 3 / 4);
}

bool lies_at_edges(const Track& scrap, const Track& carrier) {
  const auto at_edges = std::ranges::count_if(scrap.points, [&](const PathPoint& point) {
    return jumps_during(carrier, {std::llround(point.time) - scrap.length / 2, scrap.length});
  });
  const auto seen = static_cast<double>(scrap.points.size() * scrap.length) / 2;
  return scrap.length <= kLongestClick && at_edges > 0.8 * std::ssize(scrap.points) &&
         seen < carrier.range.count / 2.0;
}

bool keeps_to_its_path(const Track& track) {
  const auto near = std::ranges::count_if(track.points, [&](const PathPoint& point) {
    return std::abs(point.frequency - track.path.frequency_at(point.time)) *
               static_cast<double>(track.length) <
           1;
  });
  return 3 * near >= 2 * std::ssize(track.points);
}

double fitted_share(const Track& track) {
  double seen = 0;
  for (const PathPoint& point : track.points)
    seen += point.power * static_cast<double>(track.length) / 2;
  return track.envelope.energy() / seen;
}

bool is_fitted_to_the_noise(const Track& track, const NoiseMap& noise) {
  const double least_energy = track.least_fitted_power * static_cast<double>(track.range.count);
  return least_energy < 3 * noise.track_floor_at(track.points[track.points.size() / 2].frequency);
}

void TrackSubtractor::refit(Track& track, const NoiseMap& noise, double least_power) {
  phasors_.resize(track.range.count);
  track.path.make_phasors(track.range.first, phasors_);
  turn_to_baseband(track);
  baseband_.noise = &noise;
  if (track.beat && track.beat->noise < noise.track_floor_at(track.points[0].frequency)) {
    const std::vector floor{static_cast<float>(track.beat->noise)};
    between_bursts_ = {noise.hop, floor, noise.levels, floor};
    baseband_.noise = &between_bursts_;
  }

  EnvelopeLimits limits{std::max(kShortestPieceS * band_.rate_hz, kLeastPieceSamples),
                        kLeastSamplesATerm, least_power};
  const bool is_new_line = track.fits == 0 && !track.beat;
  if (is_new_line) track.comb = find_comb(baseband_, band_.rate_hz);
  if (is_new_line && !track.comb) {
    limits.shortest_piece = std::max(limits.shortest_piece, static_cast<double>(track.length));
    limits.samples_a_term = static_cast<double>(track.length) / kFirstFitTermsASpectrum;
  }
  track.edges = find_edges(band_, baseband_, least_power);
  if (track.beat) add_edges_of_bursts(band_, baseband_, *track.beat, track.edges);
  Envelope fitted(baseband_, track.edges, limits);
  exchange(track, track.envelope, fitted);
  track.envelope = std::move(fitted);
  track.power = std::max(track.power, track.envelope.usual_power());
  track.least_fitted_power = least_power;
  ++track.fits;
}

void TrackSubtractor::put_back(const Track& track) { add(track, track.envelope); }

void TrackSubtractor::replace_lost_noise(const Track& track, const NoiseMap& noise,
                                         std::mt19937_64& random) {
  add(track, track.envelope.lost_noise(track.path, noise, random));
}

void TrackSubtractor::add(const Track& track, const Envelope& envelope) {
  phasors_.resize(track.range.count);
  track.path.make_phasors(track.range.first, phasors_);
  exchange(track, envelope, {});
}

// An impulse at one of the track's own edges may be what the last fit left, which the next must
// see.
SampleRanges TrackSubtractor::foreign_impulses(const Track& track) const {
  SampleRanges foreign;
  for_each_overlap(band_.impulses, track.range, [&](SampleRange impulse) {
    std::array<Sample, 2> levels{};
    track.envelope.evaluate(impulse.first - kEdgeMargin, std::span(levels).first(1));
    track.envelope.evaluate(impulse.end() + kEdgeMargin, std::span(levels).last(1));
    const double jump = std::norm(levels[1] - levels[0]);
    double power = 0;
    for (const Sample sample : std::span(band_.samples).subspan(impulse.first, impulse.count)) {
      power += std::norm(sample) / static_cast<double>(impulse.count);
    }
    if (power == 0 || jump < std::max(power, track.power / 30)) foreign.push_back(impulse);
  });
  return foreign;
}

CHIRPGRID_WIDE_VECTORS void TrackSubtractor::turn_to_baseband(const Track& track) {
  baseband_.range = track.range;
  baseband_.path = &track.path;
  turned_.resize(track.range.count);
  track.envelope.evaluate(track.range.first, turned_);
  const Sample* samples = &band_.samples[track.range.first];
  for (int64_t i = 0; i < track.range.count; ++i) turned_[i] += samples[i] * std::conj(phasors_[i]);
  bridge(foreign_impulses(track), track.range.first, turned_);
  baseband_.sums.resize(track.range.count + 1);
  std::complex<double> sum;
  for (int64_t i = 0; i < track.range.count; ++i)
    baseband_.sums[i + 1] = sum += std::complex<double>(turned_[i]);
}

CHIRPGRID_WIDE_VECTORS void TrackSubtractor::exchange(const Track& track, const Envelope& added,
                                                      const Envelope& taken) {
  std::array<Sample, kTrackRun> more{};
  std::array<Sample, kTrackRun> less{};
  for (int64_t done = 0; done < track.range.count; done += kTrackRun) {
    const SampleRange run{track.range.first + done, std::min(kTrackRun, track.range.count - done)};
    added.evaluate(run.first, std::span(more).first(run.count));
    taken.evaluate(run.first, std::span(less).first(run.count));
    Sample* samples = &band_.samples[run.first];
    for (int64_t i = 0; i < run.count; ++i) samples[i] += (more[i] - less[i]) * phasors_[done + i];
  }
}

}  // namespace chirpgrid::clean
