#include "workunits/dsp/clean/sources/centre_lines.h"

#include <utility>

#include "workunits/dsp/clean/sources/neighbours.h"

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
constexpr double kNoiseDistance = 0.05;
constexpr double kNeighbourHz = 500;  // What is further off does not disturb a line.

class Remeasurer {
 public:
  Remeasurer(const Unexcised& unexcised, std::span<const MeasuredTrack> tracks)
      : unexcised_(unexcised), subtracted_(tracks.first(unexcised.subtracted_tracks)) {}

  std::optional<CentreLine> measure(const Carrier& carrier, std::span<const Crowd> crowds) {
    const Track& track = carrier.main->track;
    const auto size = static_cast<double>(unexcised_.band.size());
    const double middle = (track.first_seen() + track.last_seen()) / 2;
    const bool is_sharp =
        track.path.is_straight()
            ? honest_drift_error(track, middle) * size * size < kMostSharpDriftError &&
                  carrier.main->history.on_ratio < kMostOnOverLine * carrier.main->line_ratio()
            : carrier.main->history.bursts.size() < 2;
    if (track.beat || track.comb || track.keeps_phase || is_sharp) return std::nullopt;
    restore(carrier.tracks, track.range);
    const Path guide(middle, track.path.frequency_at(middle), track.path.drift_at(middle));
    const Box own = box_round(track, guide);
    const auto is_neighbour = [&](const Crowd& crowd) {
      return may_be_several(work_, crowd) &&
             std::max(own.low, crowd.box.low) - std::min(own.high, crowd.box.high) <
                 work_.per_sample(kNeighbourHz);
    };
    const std::optional<CentreLine> line = line_of(track, guide);
    if (line || std::ranges::none_of(crowds, is_neighbour)) return line;
    keep_only(BandSpectrum(work_, track.range), own, track.range);
    return line_of(track, guide);
  }

  // Returns the crowd itself, or its parts.
  std::vector<Crowd> measure(Crowd crowd) {
    std::vector<const MeasuredTrack*> tracks;
    for (const Patch& member : crowd.members) {
      if (member.track != nullptr && std::ranges::count(tracks, member.track) == 0)
        tracks.push_back(member.track);
    }
    const SampleRange range = range_of(crowd.box);
    restore(tracks, range);
    if (may_be_several(work_, crowd)) {
      const BandSpectrum spectrum(work_, range);
      const double noise = noise_beside(crowd.box);
      std::vector<Crowd> parts = part_at_valleys(work_, crowd, spectrum, noise);
      for (Crowd& part : parts) {
        keep_only(spectrum, part.box, range);
        part.line = line_of(part, noise);
      }
      if (!parts.empty()) return parts;
      keep_only(spectrum, crowd.box, range);
    }
    crowd.line = line_of(crowd, unexcised_.noise.broad_floor_at(best_frequency(crowd)));
    return {std::move(crowd)};
  }

 private:
  static double best_frequency(const Crowd& crowd) {
    return std::ranges::max(crowd.members, {}, &Patch::ratio).frequency;
  }

  [[nodiscard]] SampleRange range_of(const Box& box) const {
    const int64_t first = std::max<int64_t>(std::llround(box.first), 0);
    return {first, std::min<int64_t>(std::llround(box.end), unexcised_.band.size()) - first};
  }

  // Within the range, the work band becomes the unexcised one with these tracks in it again.
  void restore(std::span<const MeasuredTrack* const> own, SampleRange range) {
    if (work_.samples.empty()) {
      work_ = unexcised_.band;
    } else {
      std::copy_n(unexcised_.band.samples.begin() + range.first, range.count,
                  work_.samples.begin() + range.first);
    }
    TrackSubtractor subtractor(work_);
    for (const MeasuredTrack* measured : own) {
      if (measured < std::to_address(subtracted_.end())) subtractor.put_back(measured->track);
    }
  }

  // Pulse pairs would follow a stronger neighbour.
  void keep_only(const BandSpectrum& spectrum, const Box& box, SampleRange range) {
    spectrum.keep_only(box.low, box.high,
                       std::span(work_.samples).subspan(range.first, range.count));
  }

  // Several transmitters raise the floor among them. On one side may lie a receiver's stop band.
  [[nodiscard]] double noise_beside(const Box& box) const {
    const auto beyond = [&](double edge, double side) {
      return std::min(unexcised_.noise.broad_floor_at(edge),
                      unexcised_.noise.broad_floor_at(edge + side * kNoiseDistance));
    };
    return std::max(beyond(box.low, -1), beyond(box.high, 1));
  }

  [[nodiscard]] Box box_round(const Track& track, const Path& guide) const {
    const auto first = static_cast<double>(track.range.first);
    const auto end = static_cast<double>(track.range.end());
    const auto [low, high] = std::minmax({guide.frequency_at(first), guide.frequency_at(end)});
    const double reach = std::max(2 * work_.per_sample(kLeastReachHz), 2 * notch_half_width(track));
    return {first, end, low - reach, high + reach};
  }

  [[nodiscard]] std::optional<CentreLine> line_of(const Track& track, const Path& guide) const {
    const double bin = 1.0 / static_cast<double>(track.length);
    const double noise = unexcised_.noise.broad_floor_at(guide.frequency_at(track.range.first));
    const std::optional<CentreLine> line = measure(track.range, guide, 2 * bin, noise);
    const double middle = (track.first_seen() + track.last_seen()) / 2;
    const double most_error = std::max(kMostErrorGrowth * drift_error_of(track, middle),
                                       2 * honest_drift_error(track, middle));
    // A far wider or vaguer line is that of something else nearby.
    if (!line || line->width > kMostWidening * std::max(bin, 2 * notch_half_width(track)) ||
        line->drift_error > most_error) {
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

  [[nodiscard]] std::optional<CentreLine> line_of(const Crowd& crowd, double noise) const {
    const Box& box = crowd.box;
    const double best = best_frequency(crowd);
    const std::optional<CentreLine> line =
        measure(range_of(box), Path(0, best, 0), std::max(box.high - best, best - box.low), noise);
    return line && line->frequency > box.low && line->frequency < box.high ? line : std::nullopt;
  }

  [[nodiscard]] std::optional<CentreLine> measure(SampleRange range, const Path& guide,
                                                  double reach, double noise) const {
    if (range.count < kLeastCentreLineSamples) return std::nullopt;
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
  for (Carrier& carrier : sources.carriers)
    carrier.line = remeasurer.measure(carrier, sources.crowds);
  for (Crowd& crowd : std::exchange(sources.crowds, {})) {
    std::ranges::move(remeasurer.measure(std::move(crowd)), std::back_inserter(sources.crowds));
  }
}

}  // namespace chirpgrid::clean
