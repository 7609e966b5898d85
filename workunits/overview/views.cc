#include "workunits/overview/views.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace chirpgrid::overview {
namespace {

constexpr size_t kMostViews = 6;
constexpr double kMostEmptyShare = 0.6;  // Of either axis.

struct Piece {
  Patch patch;
  size_t stream = 0;
};
using Group = std::vector<Piece>;

struct Direction {
  double Patch::*from;
  double Patch::*to;
};
constexpr Direction kFrequency{&Patch::low_hz, &Patch::high_hz};
constexpr Direction kTime{&Patch::first_s, &Patch::last_s};

// The widest gap along one axis of a group.
struct Cut {
  double empty_share = 0;  // Of that axis, in all its gaps.
  Direction direction = kFrequency;
  double place = 0;
};

Cut cut_along(Group group, Direction direction) {
  std::ranges::sort(group, {}, [&](const Piece& piece) { return piece.patch.*direction.from; });
  const double start = group.front().patch.*direction.from;
  Cut cut{0, direction, 0};
  double reached = start;
  double widest = 0;
  for (const Piece& piece : group) {
    const double gap = std::max(piece.patch.*direction.from - reached, 0.0);
    if (gap > widest) std::tie(widest, cut.place) = std::pair(gap, piece.patch.*direction.from);
    cut.empty_share += gap;
    reached = std::max(reached, piece.patch.*direction.to);
  }
  cut.empty_share /= reached - start;
  return cut;
}

// Says whether one was empty enough to be cut in two.
bool cut_emptiest(std::vector<Group>& groups) {
  Cut best;
  size_t chosen = 0;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const Direction direction : {kFrequency, kTime}) {
      const Cut cut = cut_along(groups[i], direction);
      if (cut.empty_share > best.empty_share) std::tie(best, chosen) = std::pair(cut, i);
    }
  }
  if (best.empty_share <= kMostEmptyShare) return false;
  Group& group = groups[chosen];
  const auto beyond = std::stable_partition(group.begin(), group.end(), [&](const Piece& piece) {
    return piece.patch.*best.direction.from < best.place;
  });
  Group rest(beyond, group.end());
  group.erase(beyond, group.end());
  groups.insert(groups.begin() + static_cast<ptrdiff_t>(chosen) + 1, std::move(rest));
  return true;
}

View view_of(const Group& group) {
  View view{group.front().patch, {}};
  for (const auto& [patch, stream] : group) {
    view.box = {std::min(view.box.low_hz, patch.low_hz), std::max(view.box.high_hz, patch.high_hz),
                std::min(view.box.first_s, patch.first_s), std::max(view.box.last_s, patch.last_s)};
    view.streams.push_back(stream);
  }
  return view;
}

}  // namespace

Patch patch_of(const Stream& stream) {
  return {stream.low_hz(), stream.high_hz(), stream.start_s, stream.start_s + stream.duration_s()};
}

std::vector<View> views_of(std::span<const Stream> streams, const Selection& selection) {
  const Patch selected{selection.low_hz.value_or(-INFINITY), selection.high_hz.value_or(INFINITY),
                       selection.from_s.value_or(-INFINITY), selection.to_s.value_or(INFINITY)};
  std::vector<Group> groups(1);
  for (size_t i = 0; i < streams.size(); ++i) {
    const Patch patch = overlap_of(patch_of(streams[i]), selected);
    if (patch.area_hz_s() > 0) groups.front().push_back({patch, i});
  }
  if (groups.front().empty()) return {};
  while (groups.size() < kMostViews && cut_emptiest(groups)) {
  }
  std::vector<View> views(groups.size());
  std::ranges::transform(groups, views.begin(), view_of);
  return views;
}

}  // namespace chirpgrid::overview
