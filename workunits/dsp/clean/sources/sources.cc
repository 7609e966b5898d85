#include "workunits/dsp/clean/sources/sources.h"

#include <cmath>

namespace chirpgrid::clean {
namespace {

// Two lines that are nearer are one signal, however pure.
constexpr double kPureHalfWidthHz = 1;
// Further off, the power of sidebands falls with the square of the distance.
constexpr double kCoreHalfWidthHz = 3;
constexpr double kWidestLineBinHz = 2.5;
constexpr double kLeastLineProminence = 10;
constexpr int64_t kLeastLastingPoints = 4;
constexpr double kLeastLastingLineShare = 0.55;  // Of the unit's spectra.
constexpr double kMostLeftOfALine = 1e-3;        // Once its carrier has been subtracted.
constexpr double kMostCombDuty = 0.25;           // Shorter bursts make many lines of like strength.
constexpr double kEndClickS = 0.1;
constexpr double kCrowdGapHz = 100;
constexpr double kCrowdGapS = 15;
constexpr size_t kLeastCrowdTracks = 4;
// Morse puts a fifth of the power that it has while it is on into its line.
constexpr double kLeastRoughness = 8;
constexpr double kLeastRoughHalfWidthHz = 4;  // Sparse bursts have a weak line too, but are narrow.
constexpr size_t kLeastRoughBursts = 8;
constexpr double kLeastWideArea = 100;  // Width times duration. A burst of a tone has about 1.
constexpr double kLeastWideRatio = 8;   // What keying leaves beside its carrier is lower.
constexpr double kMostChancePeak = 20;  // Of a wide signal, over its usual height.
constexpr double kLeastBroadbandShare = 0.5;  // Of the usable band.

double own_half_width(const Band& band, const MeasuredTrack& measured) {
  const Track& track = measured.track;
  double half_width = std::max(
      {band.per_sample(kPureHalfWidthHz), 1.0 / track.length, 2 * notch_half_width(track)});
  if (track.comb)
    half_width = std::max(half_width, track.comb->half_width + 2 * track.comb->spacing);
  // A carrier that merely starts or stops is as pure as one that lasts.
  if (track.comb || track.edges.size() > kMostChanceEdges || measured.history.bursts.size() > 2) {
    half_width = std::max(half_width, band.per_sample(kSidebandHz));
  }
  return half_width;
}

// Where the other's points lie from the carrier, if they keep their distance from it.
std::optional<double> steady_offset(const Track& carrier, const Track& other, double slack) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const double time : {other.points.front().time, other.points[other.points.size() / 2].time,
                            other.points.back().time}) {
    const double near = std::clamp<double>(time, carrier.range.first, carrier.range.end());
    if (std::abs(near - time) > static_cast<double>(carrier.length + other.length))
      return std::nullopt;
    const double offset =
        std::remainder(other.path.frequency_at(time) - carrier.path.frequency_at(near) -
                           carrier.path.drift_at(near) * (time - near),
                       1);
    low = std::min(low, offset);
    high = std::max(high, offset);
  }
  if (high - low > slack + 2.0 / other.length) return std::nullopt;
  return (low + high) / 2;
}

// The unit's own ends are edges of everything in it. Its neighbours overlap it.
bool is_at_an_end(const Band& band, double first, double end) {
  const auto size = static_cast<double>(band.size());
  const double margin = std::min(kEndClickS * band.rate_hz, size / 64);
  return end < margin || first > size - margin;
}

// Modulation makes its lines in pairs.
bool has_twin(const Track& main, const MeasuredTrack& line, double offset,
              std::span<const MeasuredTrack> all) {
  return std::ranges::any_of(all, [&](const MeasuredTrack& twin) {
    const double likeness = twin.history.on_ratio / line.history.on_ratio;
    if (&twin == &line || likeness < 0.5 || likeness > 2) return false;
    const std::optional<double> other = steady_offset(main, twin.track, 0);
    return other && std::abs(*other + offset) < 1.0 / line.track.length;
  });
}

// As a share of the carrier's power. The k-th line of any keying has at most 1 / (pi k)^2, and an
// edge splatters alike.
double most_splatter(const Track& main, const Track& own, double offset) {
  if (!main.comb && main.edges.size() <= kMostChanceEdges) return 0;
  const double edges_a_sample = main.comb
                                    ? 2 * main.comb->spacing
                                    : static_cast<double>(main.edges.size()) / main.range.count;
  return std::pow(std::max(edges_a_sample, 0.5 / own.length) / offset, 2) / 10;
}

bool is_line_of(const Band& band, const Track& main, const MeasuredTrack& line, double offset,
                double share, std::span<const MeasuredTrack> all) {
  const double bin = 1.0 / line.track.length;
  const bool is_near = std::abs(offset) < band.per_sample(kSidebandHz);
  if (is_near && share < 0.5 && has_twin(main, line, offset, all)) return true;
  if (!main.comb || std::abs(std::remainder(offset, main.comb->spacing)) > bin) return false;
  if (main.comb->duty < kMostCombDuty && main.comb->spacing > 4 * bin &&
      std::abs(offset) < 2 * main.comb->half_width) {
    return true;
  }
  const double most = most_splatter(main, line.track, offset);
  return share < kMostLeftOfALine * most || (share < most && has_twin(main, line, offset, all));
}

// Whether it stands out in most of the long spectra. The chance peaks of speech, data or keying do
// not, and a sideband that does has a twin.
bool has_lasting_line(const Band& band, const Track& track) {
  const auto prominent = std::ranges::count_if(
      track.points, [](const PathPoint& point) { return point.prominence > kLeastLineProminence; });
  const double spectra = 2.0 * static_cast<double>(band.size()) / track.length - 1;
  return track.length * band.per_sample(kWidestLineBinHz) >= 1 &&
         prominent >= kLeastLastingPoints && prominent > kLeastLastingLineShare * spectra;
}

bool is_part_of(const Band& band, const Carrier& carrier, const MeasuredTrack& part,
                std::span<const MeasuredTrack> all) {
  const Track& main = carrier.main->track;
  const Track& own = part.track;
  if (own.beat) return false;
  if (lies_at_edges(own, main) && part.line_ratio() < carrier.main->history.on_ratio / 10) {
    return true;
  }
  if (is_at_an_end(band, own.first_seen(), own.last_seen()) && own.power < main.power / 100) {
    return true;
  }
  const bool is_scrap = own.points.size() < 6 ||
                        own.points.size() * own.length < 0.6 * (own.last_seen() - own.first_seen());
  const std::optional<double> offset =
      steady_offset(main, own, is_scrap ? carrier.half_width : carrier.half_width / 4);
  if (!offset) return false;
  const double distance = std::max(std::abs(*offset) - 1.5 / own.length, 0.0);
  const double share =
      std::min(part.history.on_ratio, part.line_ratio()) / carrier.main->history.on_ratio;
  if (is_scrap) {
    if (distance < carrier.half_width || share < most_splatter(main, own, *offset)) return true;
  } else if (distance < std::min(carrier.half_width, band.per_sample(kSidebandHz))) {
    const double core = std::max(band.per_sample(kCoreHalfWidthHz), 1.0 / main.length);
    if (distance * (has_lasting_line(band, own) ? 1 : std::sqrt(share)) < core) return true;
  }
  return is_line_of(band, main, part, *offset, share, all);
}

// What a jump leaves may lie anywhere in the band.
bool is_click_of(const Track& track, const Patch& patch) {
  return patch.box.duration() <= 3.0 * patch.length &&
         jumps_during(track, {std::llround(patch.box.first) - patch.length / 2,
                              std::llround(patch.box.duration()) + patch.length});
}

// A train may be only the clicks of a carrier's keying, or of a model that is too slow for it.
bool are_clicks_of(const Band& band, const MeasuredTrack& carrier, const MeasuredTrack& train) {
  const double distance = std::abs(
      wrapped_frequency(carrier.track.points[0].frequency - train.track.points[0].frequency));
  return train.track.beat && !carrier.track.beat &&
         carrier.history.on_ratio > train.history.on_ratio && distance * train.track.length < 2 &&
         (lies_at_edges(train.track, carrier.track) ||
          2 * notch_half_width(carrier.track) > band.per_sample(kSidebandHz));
}

bool explains(const Band& band, const Carrier& carrier, const Patch& patch) {
  const Track& track = carrier.main->track;
  const double margin = static_cast<double>(std::max(track.length, patch.length));
  if (patch.box.end < track.range.first - margin || patch.box.first > track.range.end() + margin)
    return false;
  // Speech or data round a carrier is a wide signal besides.
  if (patch.box.width() > 4 * std::max(carrier.half_width, band.per_sample(kSidebandHz)) &&
      patch.box.width() * patch.box.duration() > kLeastWideArea &&
      (patch.ratio > kLeastWideRatio ||
       carrier.main->history.bursts.size() <= kMostChanceEdges / 2)) {
    return false;
  }
  if (is_click_of(track, patch)) return true;
  const double time = std::clamp<double>(patch.time, track.range.first, track.range.end());
  const double distance =
      std::abs(std::remainder(track.path.frequency_at(time) - patch.frequency, 1));
  const double sweep =
      std::abs(track.path.drift_at(time)) * std::min(patch.box.duration(), 4.0 * patch.length);
  return distance < std::max(carrier.half_width, band.per_sample(kSidebandHz)) + sweep +
                        patch.box.width() / 2 + 2.0 / patch.length &&
         patch.ratio < carrier.main->history.on_ratio * patch.length;
}

bool is_broadband(const Band& band, const Patch& patch) {
  return patch.box.width() > kLeastBroadbandShare * 2 * band.filter_edge;
}

Patch as_patch(const MeasuredTrack& measured) {
  const Track& track = measured.track;
  const PathPoint best = std::ranges::max(track.points, {}, &PathPoint::ratio);
  const double frequency = track.path.frequency_at(best.time);
  const double turns = std::round(frequency);
  const auto [low, high] =
      std::minmax({track.path.frequency_at(track.points.front().time) - turns, frequency - turns,
                   track.path.frequency_at(track.points.back().time) - turns});
  const double bin = 1.0 / static_cast<double>(track.length);
  return {
      {track.first_seen(), track.last_seen(), std::max(low - bin, -0.5), std::min(high + bin, 0.5)},
      best.time,
      frequency - turns,
      best.ratio,
      track.length,
      &measured};
}

// A track can be led through the chance peaks of speech or data. Its envelope then holds far more
// than its line, or far more bursts than were followed, as otherwise only a train's does.
bool is_rough(const Band& band, const MeasuredTrack& measured) {
  const auto& [track, history, noise] = measured;
  if (track.beat || track.comb || has_lasting_line(band, track) || find_period(history.bursts, 0.5))
    return false;
  if (notch_half_width(track) < band.per_sample(kLeastRoughHalfWidthHz)) return false;
  double time_on = 0;
  for (const Burst& burst : history.bursts) time_on += burst.length;
  return history.on_ratio > kLeastRoughness * measured.line_ratio() ||
         (history.bursts.size() >= kLeastRoughBursts &&
          time_on > 2 * (track.last_seen() - track.first_seen()));
}

bool is_scrap_of_a_wide_signal(const Band& band, const MeasuredTrack& measured,
                               std::span<const Patch> patches) {
  const bool rough = is_rough(band, measured);
  if (!rough && (measured.track.beat || !is_brief(band, measured.track))) return false;
  const Patch own = as_patch(measured);
  return std::ranges::any_of(patches, [&](const Patch& patch) {
    const Box& box = patch.box;
    return box.width() * box.duration() > kLeastWideArea && !is_broadband(band, patch) &&
           own.box.end > box.first && own.box.first < box.end && own.frequency >= box.low &&
           own.frequency <= box.high && (rough || own.ratio < kMostChancePeak * patch.ratio);
  });
}

// A track of one point may be only the highest peak of a faint line that scintillates.
bool is_peak_of_a_hump(const Band& band, const MeasuredTrack& measured,
                       std::span<const Patch> patches) {
  const Track& track = measured.track;
  if (track.points.size() > 1 || !scintillates(track)) return false;
  const double frequency = as_patch(measured).frequency;
  const double reach = band.per_sample(kSidebandHz);
  return std::ranges::any_of(patches, [&](const Patch& patch) {
    return patch.box.duration() > 2.0 * track.length && patch.box.width() < 2 * reach &&
           std::abs(frequency - (patch.box.low + patch.box.high) / 2) < reach;
  });
}

bool lie_together(const Band& band, const Box& a, const Box& b) {
  return std::max(a.low, b.low) - std::min(a.high, b.high) < band.per_sample(kCrowdGapHz) &&
         std::max(a.first, b.first) - std::min(a.end, b.end) < kCrowdGapS * band.rate_hz;
}

std::vector<Crowd> gather(const Band& band, std::vector<Patch> patches) {
  std::ranges::sort(patches, {}, &Patch::time);
  std::vector<Crowd> crowds;
  for (const Patch& patch : patches) {
    const auto is_apart = [&](const Crowd& crowd) {
      return !lie_together(band, crowd.box, patch.box);
    };
    const auto near = std::stable_partition(crowds.begin(), crowds.end(), is_apart);
    if (near == crowds.end()) {
      crowds.push_back({patch.box, {patch}});
      continue;
    }
    for (auto other = near + 1; other != crowds.end(); ++other) {
      near->box.enclose(other->box);
      near->members.insert(near->members.end(), other->members.begin(), other->members.end());
    }
    near->box.enclose(patch.box);
    near->members.push_back(patch);
    crowds.erase(near + 1, crowds.end());
  }
  for (Crowd& crowd : crowds) std::ranges::sort(crowd.members, {}, &Patch::time);
  return crowds;
}

// What wraps round the ends of a recording's band is one crowd, whose frequencies run on past 0.5.
std::vector<Crowd> gather_round_the_band(const Band& band, std::vector<Patch> patches) {
  std::vector<Crowd> crowds = gather(band, std::move(patches));
  if (band.is_filtered()) return crowds;
  const auto turned = [](const Box& box) {
    return Box{box.first, box.end, box.low + 1, box.high + 1};
  };
  std::vector<Patch> unwrapped;
  for (const Crowd& crowd : crowds) {
    const bool wraps = std::ranges::any_of(crowds, [&](const Crowd& other) {
      return &other != &crowd && lie_together(band, other.box, turned(crowd.box));
    });
    for (Patch patch : crowd.members) {
      if (wraps) {
        patch.box = turned(patch.box);
        ++patch.frequency;
      }
      unwrapped.push_back(patch);
    }
  }
  return gather(band, std::move(unwrapped));
}

}  // namespace

double notch_half_width(const Track& track) {
  double terms = 0;
  double duration = 0;
  for (const EnvelopePiece& piece : track.envelope.pieces()) {
    if (piece.end - piece.first > 1) terms += static_cast<double>(piece.terms);
    duration += piece.end - piece.first;
  }
  return duration > 0 ? terms / std::max(duration, track.last_seen() - track.first_seen()) / 2 : 0;
}

bool scintillates(const Track& track) {
  return !track.keeps_phase && !track.comb && !track.beat && track.edges.empty() &&
         notch_half_width(track) * track.length > 1;
}

double honest_drift_error(const Track& track, double time) {
  const double error = drift_error_of(track, time);
  if (!scintillates(track) || !track.path.is_straight()) return error;
  // Each point may lie anywhere within the line.
  const double scatter = notch_half_width(track) / std::sqrt(track.points.size());
  return std::max(error, scatter / (track.last_seen() - track.first_seen()));
}

Sources sort_by_source(const Band& band, std::span<const MeasuredTrack> tracks,
                       std::span<const Patch> patches) {
  // Tracks were found the clearest first, which a carrier is, rather than its sidebands.
  std::vector<Carrier> carriers;
  std::vector<Patch> loose;
  std::vector<Patch> brief;
  for (const MeasuredTrack& track : tracks) {
    if (track.history.on_ratio <= 0)
      continue;  // It went with another, once that was fitted in full.
    const auto takes_it = [&](const Carrier& carrier) {
      return is_part_of(band, carrier, track, tracks);
    };
    if (const auto owner = std::ranges::find_if(carriers, takes_it); owner != carriers.end()) {
      owner->tracks.push_back(&track);
    } else if (is_scrap_of_a_wide_signal(band, track, patches)) {
      brief.push_back(as_patch(track));
    } else if (is_peak_of_a_hump(band, track, patches)) {
      loose.push_back(as_patch(track));
    } else if (is_rough(band, track)) {
      brief.push_back(as_patch(track));
      loose.push_back(as_patch(track));
      loose.back().is_rough = true;
    } else {
      carriers.push_back({&track, own_half_width(band, track), {&track}});
    }
  }

  std::erase_if(carriers, [&, all = carriers](const Carrier& train) {
    return std::ranges::any_of(
        all, [&](const Carrier& other) { return are_clicks_of(band, *other.main, *train.main); });
  });

  Sources sources;
  for (const Patch& patch : patches) {
    if (is_at_an_end(band, patch.box.first, patch.box.end)) continue;
    if (std::ranges::any_of(carriers,
                            [&](const Carrier& carrier) { return explains(band, carrier, patch); }))
      continue;
    if (!is_broadband(band, patch)) {
      loose.push_back(patch);
    } else if (std::ranges::none_of(tracks, [&](const MeasuredTrack& any) {
                 return is_click_of(any.track, patch);
               })) {
      sources.broadband.push_back(patch);
    }
  }
  std::ranges::sort(sources.broadband, {}, &Patch::time);

  // Speech and the like show as many tracks, none of which lasts.
  for (const Carrier& carrier : carriers) {
    if (is_brief(band, carrier.main->track)) brief.push_back(as_patch(*carrier.main));
  }
  for (const Crowd& crowd : gather(band, brief)) {
    if (crowd.members.size() < kLeastCrowdTracks) continue;
    loose.insert(loose.end(), crowd.members.begin(), crowd.members.end());
    std::erase_if(carriers, [&](const Carrier& carrier) {
      return is_brief(band, carrier.main->track) &&
             lie_together(band, crowd.box, as_patch(*carrier.main).box);
    });
  }
  sources.crowds = gather_round_the_band(band, std::move(loose));
  sources.carriers = std::move(carriers);
  return sources;
}

}  // namespace chirpgrid::clean
