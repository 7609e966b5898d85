#include "workunits/signals/coverage/patches.h"

#include <map>
#include <set>

namespace chirpgrid {
namespace {

// A joined patch may claim this much more than its parts do, since each unit measures the width of
// a carrier anew.
constexpr double kMostJoinedGrowth = 1.25;

struct SweptPatch : WeightedPatch {
  bool is_asked = false;
};

// At one moment.
double covered_width_hz(const std::vector<const SweptPatch*>& present) {
  struct Edge {
    double hz;
    const SweptPatch* of;
    bool opens;
  };
  std::vector<Edge> edges;
  for (const SweptPatch* swept : present) {
    edges.push_back({swept->patch.low_hz, swept, true});
    edges.push_back({swept->patch.high_hz, swept, false});
  }
  std::ranges::sort(edges, {}, &Edge::hz);
  std::multiset<double> weights;
  int asked = 0;
  double width_hz = 0;
  double below_hz = 0;
  for (const Edge& edge : edges) {
    if (asked > 0 && !weights.empty()) width_hz += (edge.hz - below_hz) * *weights.rbegin();
    below_hz = edge.hz;
    if (edge.of->is_asked) {
      asked += edge.opens ? 1 : -1;
    } else if (edge.opens) {
      weights.insert(edge.of->weight);
    } else {
      weights.erase(weights.find(edge.of->weight));
    }
  }
  return width_hz;
}

struct JoinedPatch {
  Patch bounds;
  double filled_hz_s = 0;  // By its parts.
};

struct PatchAxis {
  double Patch::*start;
  double Patch::*end;
};
constexpr PatchAxis kTimeAxis{&Patch::first_s, &Patch::last_s};
constexpr PatchAxis kFrequencyAxis{&Patch::low_hz, &Patch::high_hz};

bool absorb(JoinedPatch& into, const JoinedPatch& other) {
  const Patch& a = into.bounds;
  const Patch& b = other.bounds;
  const Patch bounds{std::min(a.low_hz, b.low_hz), std::max(a.high_hz, b.high_hz),
                     std::min(a.first_s, b.first_s), std::max(a.last_s, b.last_s)};
  const double filled_hz_s =
      std::max({into.filled_hz_s + other.filled_hz_s - overlap_of(a, b).area_hz_s(),
                into.filled_hz_s, other.filled_hz_s});
  const Patch shared = overlap_of(a, b);
  const bool touch = shared.low_hz <= shared.high_hz && shared.first_s <= shared.last_s;
  if (!touch || bounds.area_hz_s() > kMostJoinedGrowth * filled_hz_s) return false;
  into = {bounds, filled_hz_s};
  return true;
}

// Sweeps along one axis, and offers each patch to the open ones that start near it on the other.
std::vector<JoinedPatch> join_along(std::vector<JoinedPatch> patches, PatchAxis along,
                                    PatchAxis across) {
  std::ranges::stable_sort(patches, {},
                           [&](const JoinedPatch& one) { return one.bounds.*along.start; });
  std::vector<JoinedPatch> joined;
  std::multimap<double, size_t> open;
  for (const JoinedPatch& patch : patches) {
    const double place = patch.bounds.*across.start;
    const double reach = patch.bounds.*across.end - place;
    bool is_absorbed = false;
    for (auto other = open.lower_bound(place - reach);
         !is_absorbed && other != open.end() && other->first <= place + reach;) {
      JoinedPatch& earlier = joined[other->second];
      if (earlier.bounds.*along.end < patch.bounds.*along.start) {
        other = open.erase(other);
      } else {
        is_absorbed = absorb(earlier, patch);
        ++other;
      }
    }
    if (is_absorbed) continue;
    open.emplace(place, joined.size());
    joined.push_back(patch);
  }
  return joined;
}

}  // namespace

Patch overlap_of(const Patch& a, const Patch& b) {
  return {std::max(a.low_hz, b.low_hz), std::min(a.high_hz, b.high_hz),
          std::max(a.first_s, b.first_s), std::min(a.last_s, b.last_s)};
}

double covered_area_hz_s(const std::vector<Patch>& asked,
                         const std::vector<WeightedPatch>& covers) {
  std::vector<SweptPatch> all;
  for (const Patch& patch : asked) all.push_back({{patch}, true});
  for (const WeightedPatch& cover : covers) all.push_back({cover, false});
  std::erase_if(all, [](const SweptPatch& swept) { return !(swept.patch.area_hz_s() > 0); });
  std::ranges::sort(all, {}, [](const SweptPatch& swept) { return swept.patch.first_s; });
  std::set<double> moments_s;
  for (const SweptPatch& swept : all) moments_s.insert({swept.patch.first_s, swept.patch.last_s});

  std::vector<const SweptPatch*> present;
  auto next = all.begin();
  double area_hz_s = 0;
  double since_s = 0;
  for (const double now_s : moments_s) {
    area_hz_s += (now_s - since_s) * covered_width_hz(present);
    since_s = now_s;
    std::erase_if(present, [&](const SweptPatch* swept) { return swept->patch.last_s <= now_s; });
    for (; next != all.end() && next->patch.first_s <= now_s; ++next) present.push_back(&*next);
  }
  return area_hz_s;
}

std::vector<Patch> join_patches(const std::vector<Patch>& patches) {
  std::vector<JoinedPatch> parts;
  for (const Patch& patch : patches) {
    if (patch.area_hz_s() > 0) parts.push_back({patch, patch.area_hz_s()});
  }
  parts = join_along(std::move(parts), kTimeAxis, kFrequencyAxis);
  parts = join_along(std::move(parts), kFrequencyAxis, kTimeAxis);
  std::vector<Patch> joined;
  for (const JoinedPatch& part : parts) joined.push_back(part.bounds);
  std::ranges::sort(joined);
  return joined;
}

}  // namespace chirpgrid
