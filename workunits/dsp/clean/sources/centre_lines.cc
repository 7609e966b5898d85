#include "workunits/dsp/clean/sources/centre_lines.h"

namespace chirpgrid::clean {
namespace {

// Over the square of the unit's duration. A line that keeps its phase has a smaller drift error.
constexpr double kMostSharpDriftError = 2;
constexpr double kLeastReachHz = 30;

class Remeasurer {
 public:
  Remeasurer(const Unexcised& unexcised, std::span<const MeasuredTrack> tracks)
      : unexcised_(unexcised), subtracted_(tracks.first(unexcised.subtracted_tracks)) {}

  std::optional<CentreLine> measure(const Carrier& carrier) {
    const Track& track = carrier.main->track;
    const auto size = static_cast<double>(unexcised_.band.size());
    const double middle = (track.first_seen() + track.last_seen()) / 2;
    if (track.beat || track.comb || track.keeps_phase || !track.path.is_straight() ||
        drift_error_of(track, middle) * size * size < kMostSharpDriftError) {
      return std::nullopt;
    }
    const std::optional<CentreLine> line =
        measure(carrier.tracks, track.range, track.path, 2.0 / static_cast<double>(track.length));
    // A neighbour may have led it astray.
    const PathPoint best = std::ranges::max(track.points, {}, &PathPoint::ratio);
    const bool is_its_own = line && std::abs(line->frequency_at(best.time) - best.frequency) <
                                        line->width + 1.0 / static_cast<double>(track.length);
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
    return measure(tracks, {first, end - first}, Path(0, (box.low + box.high) / 2, 0),
                   box.width() / 2);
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
    return measure_centre_line(
        work_, range, guide, std::max(reach, work_.per_sample(kLeastReachHz)), noise);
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
