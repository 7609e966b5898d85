#include "workunits/dsp/clean/sources/strong_signals.h"

#include <bit>
#include <cmath>

#include "workunits/dsp/clean/sources/sources.h"
#include "workunits/dsp/clean/sources/speech.h"
#include "workunits/dsp/clean/statistics.h"

namespace chirpgrid::clean {
namespace {

using Type = v1::Detection::Type;

// The points at which a track is reported. Between them it is taken to be straight.
constexpr size_t kPointsOnALine = 5;
constexpr size_t kPointsOnACurve = 33;
// Bursts that take more of the time are a carrier with pauses.
constexpr double kMostPulseDuty = 0.62;
constexpr double kMostBroadbandDuty = 0.25;  // More is a gain that pumps.
// Morse keeps to a period too, but fills only about half of its places.
constexpr double kLeastTrainShare = 0.75;
constexpr double kLeastBroadbandTrainShare = 0.3;
// A hump or a stretch of high noise is a signal once it is this high.
constexpr double kLeastCrowdRatio = 4;
// A line that scintillates is one sooner, since the search would give it a chance drift. What is
// wider for its crowd, or lower, may be only noise round a weak tone.
constexpr double kLeastWideLineRatio = 1.7;
constexpr double kMostWideLineShare = 0.4;
// A crowd is broadband if it is wider than this, and than one burst of its length would be.
constexpr double kLeastBroadHz = 60;
constexpr double kMostBurstArea = 30;      // Its width times its length.
constexpr double kMostCentreWander = 0.1;  // Of its width.
constexpr double kMostSymbolArea = 3;      // A symbol's width times its length.
constexpr double kLeastLobeBins = 8;       // Wider bins would not tell data from its neighbour.

// One measurement of a signal.
struct Sighting {
  Type type = v1::Detection::SPIKE;
  double time = 0;
  double span = 0;
  double frequency = 0;
  double frequency_error = 0;
  double drift = 0;
  double drift_error = 0;
  double length = 0;       // Of the spectrum that suits it.
  double on_ratio = 0;     // Its power while it is on, over the noise's density.
  double power_share = 1;  // Of that power, which it has here.
  double period = 0;
};

struct Train {
  Type type;
  double period;
  double burst_length;
  double first;
  double end;
};

class Reporter {
 public:
  Reporter(const Band& band, const CleaningSettings& settings, v1::Cleaning& cleaning)
      : band_(band), settings_(settings), cleaning_(cleaning) {}

  void report(const Carrier& carrier) {
    const Track& track = carrier.main->track;
    const PowerHistory& history = carrier.main->history;
    v1::StrongSignal& signal = *cleaning_.add_signals();
    signal.set_half_width_hz(carrier.half_width * band_.rate_hz);
    double on_ratio = history.on_ratio;
    std::optional<Train> train = as_train(history.bursts, kLeastTrainShare, kMostPulseDuty);
    double center = 0;
    bool is_plain = false;
    if (track.comb && (!train || track.comb->duty < 0.25)) center = track.comb->center;
    if (!train && track.comb && settings_.pulses && track.comb->duty < kMostPulseDuty) {
      const double period = 1 / track.comb->spacing;
      train = {v1::Detection::PULSE, period, track.comb->duty * period, track.first_seen(),
               track.last_seen()};
      if (history.bursts.size() < 0.8 * (train->end - train->first) / period)
        on_ratio = track.comb->on_power / carrier.main->noise;
    } else if (history.bursts.size() < 2 && track.points.size() >= 5 && !history.transit) {
      // The line measures a faint carrier best, but holds only part of one that is modulated.
      is_plain = on_ratio < 2 * carrier.main->line_ratio();
      if (is_plain) on_ratio = carrier.main->line_ratio();
    }
    if (carrier.line && !is_plain) on_ratio = std::max(on_ratio, carrier.line->on_ratio);
    if (train) {
      Sighting whole = sighting_on(carrier, (train->first + train->end) / 2,
                                   train->end - train->first, on_ratio);
      whole.frequency += center;
      whole.frequency_error = std::hypot(whole.frequency_error, center);
      whole.type = train->type;
      whole.period = train->period;
      whole.length = train->burst_length;
      add(whole, signal);
    } else if (history.transit) {
      Sighting whole = sighting_on(carrier, *history.transit,
                                   settings_.beam_crossing_s.value() * band_.rate_hz, on_ratio);
      whole.type = v1::Detection::GAUSSIAN;
      add(whole, signal);
    } else {
      add_points_along(carrier, on_ratio, signal);
    }
  }

  void report(const Crowd& crowd) {
    const Patch best = std::ranges::max(crowd.members, {}, &Patch::ratio);
    if (best.ratio < (is_wide_line(crowd) ? kLeastWideLineRatio : kLeastCrowdRatio)) return;
    Sighting whole = sighting_of(crowd.box, best);
    const std::vector<Burst> bursts = bursts_of(crowd.members);
    v1::StrongSignal& signal = *cleaning_.add_signals();
    if (const auto train = as_train(bursts, kLeastTrainShare, kMostPulseDuty)) {
      whole.type = train->type;
      whole.period = train->period;
    } else if (crowd.line && crowd.line->width * band_.rate_hz < kLeastBroadHz) {
      whole.on_ratio = crowd.line->on_ratio;
    } else if (best.is_rough || is_broad(crowd.box, best)) {
      signal.set_broadband(true);
      whole.frequency = (crowd.box.low + crowd.box.high) / 2;
    }
    if (crowd.on_ratio) {
      whole.on_ratio = *crowd.on_ratio;
      whole.length = std::max(whole.length, kLeastLobeBins / crowd.box.width());
    }
    // The centre of several sources wanders, and stands for none of them.
    if (crowd.line && (!signal.broadband() || crowd.line->drift_error * whole.span <
                                                  kMostCentreWander * crowd.line->width)) {
      place_on(*crowd.line, whole);
    }
    signal.set_half_width_hz(
        std::max(crowd.box.high - whole.frequency, whole.frequency - crowd.box.low) *
        band_.rate_hz);
    add(whole, signal);
  }

  void report_speech(const Crowd& speech) {
    v1::StrongSignal& signal = *cleaning_.add_signals();
    signal.set_half_width_hz(speech.box.width() / 2 * band_.rate_hz);
    signal.set_broadband(true);
    add(sighting_of(speech.box, std::ranges::max(speech.members, {}, &Patch::ratio)), signal);
  }

  // Static is no signal, and shows only as time that was blinded. Bursts that keep a period may be.
  void report_broadband(std::span<const Patch> patches, std::span<const Crowd> crowds) {
    const auto train = as_train(bursts_of(patches), kLeastBroadbandTrainShare, kMostBroadbandDuty);
    if (!train) return;
    Patch best = std::ranges::max(patches, {}, &Patch::ratio);
    // Data clicks at the start of each symbol, and is about as wide as its rate of symbols.
    const auto makes_the_clicks = [&](const Crowd& crowd) {
      const double area = crowd.line ? crowd.line->width * train->period : 0;
      return area > 1 / kMostSymbolArea && area < kMostSymbolArea &&
             std::ranges::max(crowd.members, {}, &Patch::ratio).ratio > best.ratio;
    };
    if (std::ranges::any_of(crowds, makes_the_clicks)) return;
    best.frequency = (band_.usable_low + band_.usable_high) / 2;
    Sighting whole =
        sighting_of({train->first, train->end, band_.usable_low, band_.usable_high}, best);
    whole.type = train->type;
    whole.period = train->period;
    whole.time = (train->first + train->end) / 2;
    whole.length = std::min(train->burst_length, train->period / 4);
    whole.on_ratio = best.ratio * (band_.usable_high - band_.usable_low);
    v1::StrongSignal& signal = *cleaning_.add_signals();
    signal.set_half_width_hz((band_.usable_high - band_.usable_low) / 2 * band_.rate_hz);
    signal.set_broadband(true);
    add(whole, signal);
  }

 private:
  [[nodiscard]] bool is_wide_line(const Crowd& crowd) const {
    return crowd.line && crowd.line->width > 0 &&
           crowd.line->width < kMostWideLineShare * crowd.box.width() &&
           crowd.box.width() * band_.rate_hz < kLeastBroadHz;
  }

  // A burst of a tone is no wider than its length makes it. What reaches the filter's edge may be
  // the splatter of something beyond.
  [[nodiscard]] bool is_broad(const Box& box, const Patch& best) const {
    return box.width() * band_.rate_hz > kLeastBroadHz &&
           (box.width() * box.duration() > kMostBurstArea || best.ratio < kStrongCellRatio ||
            (band_.is_filtered() && std::max(-box.low, box.high) > band_.filter_edge));
  }

  // Patches of one burst overlap in time.
  static std::vector<Burst> bursts_of(std::span<const Patch> patches) {
    std::vector<Box> boxes;
    for (const Patch& patch : patches) {
      const bool is_new = boxes.empty() || patch.box.first > boxes.back().end;
      is_new ? boxes.push_back(patch.box) : boxes.back().enclose(patch.box);
    }
    std::vector<Burst> bursts;
    for (const Box& box : boxes) bursts.push_back({(box.first + box.end) / 2, box.duration()});
    return bursts;
  }

  [[nodiscard]] std::optional<Train> as_train(std::span<const Burst> bursts, double least_share,
                                              double most_duty) const {
    const std::optional<double> period = find_period(bursts, bursts.size() < 8 ? 1 : least_share);
    if (!period) return std::nullopt;
    std::vector<float> lengths;
    for (const Burst& burst : bursts) lengths.push_back(static_cast<float>(burst.length));
    const double length = median_of(lengths);
    const bool is_triplet = settings_.triplets && bursts.size() == 3;
    if (length > most_duty * *period || (!is_triplet && !settings_.pulses)) return std::nullopt;
    return Train{is_triplet ? v1::Detection::TRIPLET : v1::Detection::PULSE, *period, length,
                 bursts.front().time - length / 2, bursts.back().time + length / 2};
  }

  // The longest spectrum, de-chirped along a line, that holds the carrier in one bin.
  static double coherence_length(const Track& track) {
    const auto followed = static_cast<double>(track.length);
    if (!track.path.is_straight()) return followed;
    const double seen = track.last_seen() - track.first_seen();
    return std::max(followed, std::min(seen, 0.5 / std::max(notch_half_width(track), 1e-12)));
  }

  static void place_on(const CentreLine& line, Sighting& sighting) {
    sighting.frequency = line.frequency_at(sighting.time);
    sighting.frequency_error =
        std::hypot(line.frequency_error, line.drift_error * (sighting.time - line.time));
    sighting.drift = line.drift;
    sighting.drift_error = line.drift_error;
  }

  // The error has a floor, since a real carrier is never quite the curve that was fitted.
  [[nodiscard]] static Sighting sighting_on(const Carrier& carrier, double time, double span,
                                            double on_ratio) {
    const Track& track = carrier.main->track;
    const double bin = 1.0 / static_cast<double>(track.length);
    const double near = std::clamp(time, track.points.front().time, track.points.back().time);
    Sighting sighting{
        .time = time,
        .span = span,
        .frequency = track.path.frequency_at(time),
        .frequency_error = std::hypot(track.path.frequency_error_at(near), 0.05 * bin),
        .drift = track.path.drift_at(time),
        .drift_error = honest_drift_error(track, time),
        .length = coherence_length(track),
        .on_ratio = on_ratio};
    if (carrier.line) place_on(*carrier.line, sighting);
    return sighting;
  }

  [[nodiscard]] static Sighting sighting_of(const Box& box, const Patch& best) {
    const double width = std::max(best.box.width() / 2, 1.0 / best.length);
    // The box of a line that scintillates holds only the brightest part of its sweep.
    const bool is_rough_line = best.track != nullptr && scintillates(best.track->track);
    const double spread = is_rough_line ? 2 * box.width() : std::min(width, 4.0 / best.length);
    return {.time = (box.first + box.end) / 2,
            .span = box.duration(),
            .frequency = best.box.duration() > box.duration() / 2
                             ? (best.box.low + best.box.high) / 2
                             : best.frequency,
            .frequency_error = box.width() / 4,
            .drift = 0,
            .drift_error = spread / (4 * box.duration()),
            .length = static_cast<double>(best.length),
            .on_ratio = best.ratio * width};
  }

  void add_points_along(const Carrier& carrier, double on_ratio, v1::StrongSignal& signal) {
    const MeasuredTrack& measured = *carrier.main;
    const Track& track = measured.track;
    const size_t count = track.points.size();
    // A centre line is one measurement of the whole track.
    const size_t most = track.path.is_straight() ? kPointsOnALine : kPointsOnACurve;
    const size_t parts = carrier.line ? 1 : std::clamp<size_t>(count / 2, 1, most);
    const double usual = measured.line_ratio() * kHannEfficiency * track.length;
    for (size_t part = 0; part < parts; ++part) {
      const std::span own(track.points.begin() + part * count / parts,
                          track.points.begin() + (part + 1) * count / parts);
      const double first = own.front().time - track.length / 2.0;
      const double end = own.back().time + track.length / 2.0;
      Sighting sighting = sighting_on(carrier, (first + end) / 2, end - first, on_ratio);
      std::vector<float> ratios;
      for (const PathPoint& point : own) ratios.push_back(static_cast<float>(point.ratio));
      // A curve is known best in its middle, so there it counts as strongest where little else
      // decides.
      const double from_middle = std::abs((part + 0.5) / parts - 0.5);
      sighting.power_share = std::min(median_of(ratios) / usual, 1.0) * (1 - 0.1 * from_middle);
      if (band_.is_usable(sighting.frequency) || part == 0 || part + 1 == parts)
        add(sighting, signal);
    }
  }

  void add(const Sighting& sighting, v1::StrongSignal& signal) {
    const double rate_hz = band_.rate_hz;
    const double length = std::clamp<double>(sighting.length, 8, settings_.longest_fft);
    v1::StrongSignal::Point& point = *signal.add_points();
    point.set_detection(cleaning_.detections_size());
    point.set_span_s(sighting.span / rate_hz);
    point.set_frequency_error_hz(sighting.frequency_error * rate_hz);
    point.set_drift_error_hz_per_s(sighting.drift_error * rate_hz * rate_hz);
    point.set_cn0_hz(sighting.on_ratio * rate_hz);

    v1::Detection& detection = *cleaning_.add_detections();
    detection.set_type(sighting.type);
    detection.set_fft_length(std::bit_floor(static_cast<uint32_t>(length)));
    detection.set_time_s(sighting.time / rate_hz);
    detection.set_detection_frequency_hz(settings_.center_hz +
                                         std::remainder(sighting.frequency, 1) * rate_hz);
    detection.set_chirp_rate_hz_per_s(sighting.drift * rate_hz * rate_hz);
    detection.set_peak_power(sighting.on_ratio * sighting.power_share * detection.fft_length());
    detection.set_period_s(sighting.period / rate_hz);
  }

  const Band& band_;
  const CleaningSettings& settings_;
  v1::Cleaning& cleaning_;
};

// Only a steady carrier hides a range of frequencies. One that drifts hides what moves with it.
void note_notch(const Carrier& carrier, BlindMap& blind) {
  const Track& track = carrier.main->track;
  const auto [low, high] = std::ranges::minmax(track.points, {}, &PathPoint::frequency);
  const double middle = std::remainder((low.frequency + high.frequency) / 2, 1);
  if (!track.beat &&
      (track.path.is_steady() || high.frequency - low.frequency < 2 * carrier.half_width)) {
    return blind.add_exactly({track.first_seen(), track.last_seen(), middle - carrier.half_width,
                              middle + carrier.half_width});
  }
  for (const PathPoint& point : track.points) {
    const double frequency = std::remainder(point.frequency, 1);
    const double half_width = notch_half_width(track);
    blind.add({point.time - track.length / 4.0, point.time + track.length / 4.0,
               frequency - half_width, frequency + half_width},
              1);
  }
}

}  // namespace

void report_strong_signals(const Band& band, const CleaningSettings& settings,
                           const Removed& removed, const Unexcised& unexcised, BlindMap& blind,
                           v1::Cleaning& cleaning) {
  Sources sources = sort_by_source(band, removed.tracks, removed.patches);
  measure_centre_lines(unexcised, removed.tracks, sources);
  Reporter reporter(band, settings, cleaning);
  for (const Carrier& carrier : sources.carriers) {
    reporter.report(carrier);
    note_notch(carrier, blind);
    if (carrier.main >= removed.tracks.data() + unexcised.subtracted_tracks) continue;
    if (const auto speech = speech_round(unexcised.band, *carrier.main))
      reporter.report_speech(*speech);
  }
  for (const Crowd& crowd : sources.crowds) reporter.report(crowd);
  reporter.report_broadband(sources.broadband, sources.crowds);
}

}  // namespace chirpgrid::clean
