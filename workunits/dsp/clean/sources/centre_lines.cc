#include "workunits/dsp/clean/sources/centre_lines.h"

namespace chirpgrid::clean {
namespace {

// Over the square of the unit's duration. A line that keeps its phase has a smaller drift error.
constexpr double kMostSharpDriftError = 2;
// Morse has 5. Bursts of random phases have more, and lines that come by chance.
constexpr double kMostOnOverLine = 6;
constexpr double kMostWidening = 5;
constexpr double kMostErrorGrowth = 10;
constexpr double kLeastReachHz = 30;
constexpr double kLeastCurveHidingBins = 2;

class Remeasurer {
 public:
  Remeasurer(const Unexcised& unexcised, std::span<const MeasuredTrack> tracks)
      : unexcised_(unexcised), subtracted_(tracks.first(unexcised.subtracted_tracks)) {}

  std::optional<CentreLine> measure(const Carrier& carrier) {
    const Track& track = carrier.main->track;
    const auto size = static_cast<double>(unexcised_.band.size());
    const double middle = (track.first_seen() + track.last_seen()) / 2;
    const bool is_sharp =
        track.path.is_straight()
            ? drift_error_of(track, middle) * size * size < kMostSharpDriftError &&
                  carrier.main->history.on_ratio < kMostOnOverLine * carrier.main->line_ratio()
            : carrier.main->history.bursts.size() < 2;
    if (track.beat || track.comb || track.keeps_phase || is_sharp) return std::nullopt;
    const double bin = 1.0 / static_cast<double>(track.length);
    const Path guide(middle, track.path.frequency_at(middle), track.path.drift_at(middle));
    const std::optional<CentreLine> line = measure(carrier.tracks, track.range, guide, 2 * bin);
    // A far wider or vaguer line is that of something else nearby.
    if (!line || line->width > kMostWidening * std::max(bin, 2 * notch_half_width(track)) ||
        line->drift_error > kMostErrorGrowth * drift_error_of(track, middle)) {
      return std::nullopt;
    }
    const auto is_on_line = [&](double time) {
      return std::abs(line->frequency_at(time) - track.path.frequency_at(time)) < line->width + bin;
    };
    // A neighbour may have led it astray. A curve stands if it bends by more than the line is wide.
    const bool is_its_own =
        track.path.is_straight()
            ? is_on_line(std::ranges::max(track.points, {}, &PathPoint::ratio).time)
            : std::ranges::all_of(track.points, is_on_line, &PathPoint::time) &&
                  line->width > kLeastCurveHidingBins * bin;
    return is_its_own ? line : std::nullopt;
  }

  std::optional<CentreLine> measure(const Crowd& crowd) {
    std::vector<const MeasuredTrack*> tracks;
    for (const Patch& member : crowd.members) {
      if (member.track != nullptr && std::ranges::count(tracks, member.track) == 0)
        tracks.push_back(member.track);
    }
    const Box& box = crowd.box;
    const int64_t first = std::max<int64_t>(std::llround(box.first), 0);
    const int64_t end = std::min<int64_t>(std::llround(box.end), unexcised_.band.size());
    const double best = std::ranges::max(crowd.members, {}, &Patch::ratio).frequency;
    const std::optional<CentreLine> line = measure(tracks, {first, end - first}, Path(0, best, 0),
                                                   std::max(box.high - best, best - box.low));
    return line && line->frequency > box.low && line->frequency < box.high ? line : std::nullopt;
  }

 private:
  std::optional<CentreLine> measure(std::span<const MeasuredTrack* const> own, SampleRange range,
                                    const Path& guide, double reach) {
    if (range.count < kLeastCentreLineSamples) return std::nullopt;
    work_ = unexcised_.band;
    TrackSubtractor subtractor(work_);
    for (const MeasuredTrack* measured : own) {
      if (measured < std::to_address(subtracted_.end())) subtractor.put_back(measured->track);
    }
    const double noise = unexcised_.noise.broad_floor_at(guide.frequency_at(range.first));
    return measure_centre_line(work_, range, guide,
                               std::max(reach, work_.per_sample(kLeastReachHz)), noise);
  }

  const Unexcised& unexcised_;
  std::span<const MeasuredTrack> subtracted_;
  Band work_;
};

}  // namespace

void measure_centre_lines(const Unexcised& unexcised, std::span<const MeasuredTrack> tracks,
                          Sources& sources) {
  Remeasurer remeasurer(unexcised, tracks);
  for (Carrier& carrier : sources.carriers) carrier.line = remeasurer.measure(carrier);
  for (Crowd& crowd : sources.crowds) crowd.line = remeasurer.measure(crowd);
}

}  // namespace chirpgrid::clean
