// The steps of merging that deal with spikes.

#include <numeric>
#include <tuple>

#include "workunits/signals/merging/groups.h"
#include "workunits/signals/merging/leakage.h"
#include "workunits/signals/merging/matching.h"
#include "workunits/signals/merging/track_fit.h"

namespace chirpgrid {
namespace {

constexpr size_t kCrowdNeighbours = 3;
constexpr double kLeastLineSpectrumS = 0.2;  // Briefer spikes line up by chance in their wide bins.
constexpr size_t kMostLoneSpikes = 64;

// A group for each spike that is no stronger one's skirt.
Groups separate_skirts(const Hits& spikes, double band_hz) {
  Groups groups;
  for (const Hit& spike : spikes) {
    Group* source = nullptr;
    double most = 0;
    for (Group& group : groups) {
      const double leak = tone_leak(group.own[0], spike, spike.span(), 0, band_hz);
      if (leak <= most) continue;
      most = leak;
      source = &group;
    }
    if (source != nullptr && could_lift(kLeniency * most, spike)) {
      source->add(spike, Role::kSideEffect);
    } else {
      groups.emplace_back().add(spike, Role::kTrack);
    }
  }
  return groups;
}

bool are_of_like_lengths(const Group& a, const Group& b) {
  const double longer = a.own[0].spectrum_s / b.own[0].spectrum_s;
  return longer > 0.1 && longer < 10;
}

// Brief spikes hardly show their drift, but three in a row point to the rest. They come from
// bursts, and from a tone that is faster than the search.
void extend_track(Group& group, Groups& groups) {
  for (size_t fitted = 2; group.own.size() > fitted;) {
    fitted = group.own.size();
    const double at_s = group.own[0].time_s;
    const TrackPoint point = fit_track(group.own, at_s);
    for (Group& other : groups) {
      if (&other == &group || other.own.empty()) continue;
      if (are_of_like_lengths(group, other) && lie_on(point, at_s, other.own)) {
        group.take_in(other);
      } else if (other.own.size() == 1 && is_smear_of(group.own[0], point, other.own[0])) {
        group.take_in(other, Role::kSideEffect);
      }
    }
  }
}

// The line through the best spikes of two groups, if they lie far apart and both allow its drift.
std::optional<TrackPoint> line_through(const Group& first, const Group& last) {
  const Hit& from = first.own[0];
  const Hit& to = last.own[0];
  const double elapsed_s = to.time_s - from.time_s;
  const double moved_hz = to.frequency_hz - from.frequency_hz;
  if (elapsed_s < kCrowdS || std::abs(moved_hz) < kKeyingHz || !are_of_like_lengths(first, last))
    return std::nullopt;
  const TrackPoint line{from.frequency_hz, moved_hz / elapsed_s, from.frequency_error_hz,
                        std::hypot(from.frequency_error_hz, to.frequency_error_hz) / elapsed_s};
  const bool fits = lie_on(line, from.time_s, first.own) && lie_on(line, from.time_s, last.own);
  return fits ? std::optional(line) : std::nullopt;
}

// A faint tone that is faster than the search gives lone spikes, too far apart for their vague
// drifts to link them. Three on one line are no chance, unless there are very many.
void join_spikes_in_line(Groups& groups) {
  std::vector<Group*> lone;
  for (Group& group : groups) {
    if (group.own.size() <= 2 && group.own[0].spectrum_s > kLeastLineSpectrumS)
      lone.push_back(&group);
  }
  if (lone.size() > kMostLoneSpikes) return;
  for (Group* first : lone) {
    for (Group* last : lone) {
      if (first->own.empty() || last->own.empty()) continue;
      const std::optional<TrackPoint> line = line_through(*first, *last);
      const auto third = std::ranges::find_if(lone, [&](const Group* other) {
        return line && other != first && other != last && !other->own.empty() &&
               gap_s(other->own[0], first->own[0]) > 0 && gap_s(other->own[0], last->own[0]) > 0 &&
               lie_on(*line, first->own[0].time_s, other->own);
      });
      if (third == lone.end()) continue;
      first->take_in(*last);
      first->take_in(**third);
      first->straight = true;
      extend_track(*first, groups);
    }
  }
  tidy(groups);
}

// A signal that wavers or is keyed is best seen at no one FFT length, or keeps to no line. It
// scatters power that no envelope describes.
bool is_rough(const Group& group) {
  const auto differs = [&](const Hit& hit) {
    return hit.is_spike() && (!group.straight || hit.fft_length != group.own[0].fft_length);
  };
  return group.own[0].is_spike() && std::any_of(group.own.begin() + 1, group.own.end(), differs);
}

bool is_scatter(const Hit& source, const Hit& probe) {
  return source.span().shared_with(probe.span()).length_s() > -source.spectrum_s &&
         std::abs(source.frequency_at(probe.time_s) - probe.frequency_hz) < kKeyingHz / 2;
}

bool is_fringe(const Group& stronger, const Group& weaker, double band_hz) {
  const bool rough = is_rough(stronger) && (!weaker.straight || is_rough(weaker));
  return std::ranges::all_of(weaker.own, [&](const Hit& probe) {
    return probe.is_spike() && std::ranges::any_of(stronger.own, [&](const Hit& source) {
             return source.is_spike() &&
                    ((rough && is_scatter(source, probe)) || is_sideband(source, probe) ||
                     is_skirt(source, probe, source.spectrum_s, band_hz));
           });
  });
}

// Where a weaker line lies from the carrier, if it moves along with it, close by.
std::optional<double> offset_from(const Group& carrier, const Group& line) {
  const Hit& centre = carrier.own[0];
  const Hit& side = line.own[0];
  if (!centre.is_spike() || !side.is_spike() || side.power > centre.power / 2) return std::nullopt;
  const double offset_hz = side.frequency_hz - centre.frequency_at(side.time_s);
  const bool close = std::abs(offset_hz) < kKeyingHz && move_together(centre, side);
  return close ? std::optional(offset_hz) : std::nullopt;
}

// Keying puts lines on both sides of a carrier, equally far from it.
void absorb_sideband_pairs(Groups& groups, size_t carrier) {
  std::vector<std::pair<size_t, double>> sides;
  for (size_t i = carrier + 1; i < groups.size() && !groups[carrier].own.empty(); ++i) {
    if (groups[i].own.empty()) continue;
    if (const auto offset_hz = offset_from(groups[carrier], groups[i]))
      sides.emplace_back(i, *offset_hz);
  }
  for (const auto& side : sides) {
    if (std::ranges::any_of(sides, [&](const auto& other) {
          return std::abs(side.second + other.second) < 0.15 * std::abs(side.second);
        })) {
      groups[carrier].take_in(groups[side.first], Role::kSideEffect);
    }
  }
}

bool touch(const Group& a, const Group& b) {
  return std::ranges::any_of(a.own, [&](const Hit& one) {
    return one.is_spike() && std::ranges::any_of(b.own, [&](const Hit& other) {
             return other.is_spike() && are_crowded(one, other);
           });
  });
}

// For each group with no straight track, the others of that kind that touch it.
std::vector<std::vector<size_t>> loose_neighbours(const Groups& groups) {
  std::vector<std::vector<size_t>> neighbours(groups.size());
  for (size_t a = 0; a < groups.size(); ++a) {
    for (size_t b = 0; b < a && !groups[a].straight; ++b) {
      if (groups[b].straight || !touch(groups[a], groups[b])) continue;
      neighbours[a].push_back(b);
      neighbours[b].push_back(a);
    }
  }
  return neighbours;
}

}  // namespace

// The best links are made first, so that two tracks which cross are whole, and are seen to run side
// by side, before a poorer link could tie them.
Groups join_spikes(const Hits& spikes, double band_hz) {
  Groups groups = separate_skirts(spikes, band_hz);
  Hits peaks;
  for (const Group& group : groups) peaks.push_back(group.own[0]);
  std::vector<std::tuple<double, size_t, size_t>> links;
  for (size_t b = 0; b < groups.size(); ++b) {
    for (size_t a = 0; a < b; ++a) {
      const std::optional<double> cost = track_cost(peaks[a], peaks[b]);
      if (cost) links.emplace_back(*cost, a, b);
    }
  }
  std::ranges::sort(links);
  std::vector<size_t> home(groups.size());
  std::iota(home.begin(), home.end(), 0);
  for (const auto& [cost, a, b] : links) {
    const size_t kept = std::min(home[a], home[b]);
    const size_t gone = std::max(home[a], home[b]);
    if (kept == gone || run_side_by_side(groups[kept].own, groups[gone].own)) continue;
    if (needs_sudden_bend(peaks[a], groups[kept].own, peaks[b], groups[gone].own)) continue;
    groups[kept].take_in(groups[gone]);
    groups[kept].straight |=
        cost <= kStraightCost && groups[kept].own.back().spectrum_s > kLeastLineSpectrumS;
    std::ranges::replace(home, gone, kept);
  }
  tidy(groups);
  for (Group& group : groups) extend_track(group, groups);
  tidy(groups);
  join_spikes_in_line(groups);
  return groups;
}

void absorb_fringes(Groups& groups, double band_hz) {
  for (size_t carrier = 0; carrier < groups.size(); ++carrier)
    absorb_sideband_pairs(groups, carrier);
  tidy(groups);
  for (size_t weaker = groups.size(); weaker-- > 0;) {
    for (size_t stronger = 0; stronger < weaker; ++stronger) {
      if (!is_fringe(groups[stronger], groups[weaker], band_hz)) continue;
      groups[stronger].take_in(groups[weaker], Role::kSideEffect);
      break;
    }
  }
  tidy(groups);
}

// Clusters by density: a crowd grows from each member that has enough neighbours.
void gather_crowds(Groups& groups) {
  const std::vector<std::vector<size_t>> neighbours = loose_neighbours(groups);
  for (size_t seed = 0; seed < groups.size(); ++seed) {
    if (groups[seed].own.empty() || neighbours[seed].size() < kCrowdNeighbours) continue;
    Group crowd;
    for (std::vector<size_t> waiting{seed}; !waiting.empty();) {
      const size_t member = waiting.back();
      waiting.pop_back();
      if (groups[member].own.empty()) continue;
      crowd.take_in(groups[member], Role::kDiffuse);
      if (neighbours[member].size() < kCrowdNeighbours) continue;
      waiting.insert(waiting.end(), neighbours[member].begin(), neighbours[member].end());
    }
    // Round a stronger track, it is that one's modulation.
    const auto carrier = std::ranges::find_if(groups, [&](const Group& group) {
      return group.straight && group.evidence() > crowd.evidence() && touch(group, crowd);
    });
    (carrier == groups.end() ? groups[seed] : *carrier).take_in(crowd);
  }
  tidy(groups);
}

}  // namespace chirpgrid
