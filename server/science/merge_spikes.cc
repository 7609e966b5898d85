// The steps of merging that deal with spikes.

#include <numeric>
#include <tuple>

#include "server/science/groups.h"
#include "server/science/kinship.h"
#include "server/science/leakage.h"

namespace chirpgrid::server {
namespace {

constexpr size_t kCrowdNeighbours = 3;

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

bool is_fringe(const Group& stronger, const Group& weaker, double band_hz) {
  return std::ranges::all_of(weaker.own, [&](const Hit& probe) {
    return probe.is_spike() && std::ranges::any_of(stronger.own, [&](const Hit& source) {
             return source.is_spike() && (is_sideband(source, probe) ||
                                          is_skirt(source, probe, source.spectrum_s, band_hz));
           });
  });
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
  std::vector<std::tuple<double, size_t, size_t>> links;
  for (size_t b = 0; b < groups.size(); ++b) {
    for (size_t a = 0; a < b; ++a) {
      const std::optional<double> cost = track_cost(groups[a].own[0], groups[b].own[0]);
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
    groups[kept].take_in(groups[gone]);
    // Brief spikes line up by chance, since their bins are wide.
    groups[kept].straight |= cost <= kStraightCost && groups[kept].own.back().spectrum_s > 0.2;
    std::ranges::replace(home, gone, kept);
  }
  tidy(groups);
  return groups;
}

void absorb_fringes(Groups& groups, double band_hz) {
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

}  // namespace chirpgrid::server
