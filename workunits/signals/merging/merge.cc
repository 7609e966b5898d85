#include "workunits/signals/merging/merge.h"

#include "workunits/signals/merging/groups.h"
#include "workunits/signals/merging/matching.h"

namespace chirpgrid {
namespace {

constexpr double kTurnBins = 3;

std::vector<Hits> signals_of(Groups groups) {
  std::vector<Hits> signals;
  for (Group& group : groups) {
    Hits& signal = signals.emplace_back(std::move(group.own));
    signal.insert(signal.end(), group.side_effects.begin(), group.side_effects.end());
  }
  return signals;
}

// Whether one stretch ends near where the other starts, and their lines cross there. No path holds
// the turn between them.
bool meet_at_a_turn(const Hit& a, const Hit& b) {
  const auto [early, late] =
      std::minmax(a, b, [](const Hit& x, const Hit& y) { return x.time_s < y.time_s; });
  const double shorter_s = std::min(a.span_s, b.span_s);
  const double apart_s = gap_s(a, b);
  if (apart_s < -shorter_s / 4 || apart_s > a.span_s + b.span_s) return false;
  const auto offset_hz = [&](double time_s) {
    return a.frequency_at(time_s) - b.frequency_at(time_s);
  };
  const auto [low_hz, high_hz] =
      std::minmax({offset_hz(early.span().last_s), offset_hz(late.span().first_s)});
  return low_hz < kTurnBins * a.bin_hz() && high_hz > -kTurnBins * a.bin_hz();
}

// A track that curves or wanders gives a path for each of its straight stretches, and a ridge gives
// many at odd drifts.
bool continues(const Hits& signal, const Hit& path) {
  if (is_wide_path(path) &&
      std::ranges::any_of(signal, [&](const Hit& other) { return lies_along(path, other); })) {
    return true;
  }
  const auto leads_to_it = [&](const Hit& other) {
    return meet_at_a_turn(other, path) ||
           (track_cost(other, path) && !needs_sudden_bend(other, signal, path, {path}));
  };
  return std::ranges::any_of(signal, leads_to_it) && !run_side_by_side(signal, {path});
}

// A path that only touches the crests of a wandering track passes the ends of its stretches.
bool touches_turns_of(const Hits& track, const Hit& path) {
  constexpr int kLeastEnds = 3;
  int ends = 0;
  for (const Hit& stretch : track) {
    if (stretch.span_s > path.span_s / 2) continue;
    for (const double end_s : {stretch.span().first_s, stretch.span().last_s}) {
      const double miss_hz = std::abs(stretch.frequency_at(end_s) - path.frequency_at(end_s));
      ends += miss_hz < kTurnBins * path.bin_hz() ? 1 : 0;
    }
  }
  return ends >= kLeastEnds;
}

}  // namespace

std::vector<Hits> merge_hits(Hits hits, double band_hz) {
  std::ranges::sort(hits, more_evident);
  Hits spikes;
  std::ranges::copy_if(hits, std::back_inserter(spikes), &Hit::is_spike);

  Groups groups = join_spikes(spikes, band_hz);
  for (const Hit& hit : hits) {
    if (hit.is_spike() || hit.type == v1::Detection::AUTOCORRELATION) continue;
    add_series_hit(groups, hit, band_hz);
  }
  tidy(groups);
  absorb_fringes(groups, band_hz);
  gather_crowds(groups);
  for (const Hit& hit : hits) {
    if (hit.type == v1::Detection::AUTOCORRELATION) add_autocorrelation(groups, hit);
  }
  tidy(groups);

  return signals_of(std::move(groups));
}

std::vector<Hits> merge_paths(Hits paths) {
  std::ranges::sort(paths, more_evident);
  Groups groups;
  for (const Hit& path : paths) {
    // It may bridge two signals.
    Group* own = nullptr;
    for (Group& group : groups) {
      if (group.own.empty() || !continues(group.own, path)) continue;
      if (own == nullptr) {
        own = &group;
      } else if (!run_side_by_side(own->own, group.own)) {
        own->take_in(group);
      }
    }
    (own == nullptr ? groups.emplace_back() : *own).add(path, Role::kTrack);
  }
  for (Group& group : groups) {
    const auto track = std::ranges::find_if(groups, [&](const Group& other) {
      return group.own.size() == 1 && other.own.size() > 1 &&
             touches_turns_of(other.own, group.own[0]);
    });
    if (track != groups.end()) track->take_in(group, Role::kSideEffect);
  }
  tidy(groups);
  return signals_of(std::move(groups));
}

}  // namespace chirpgrid
