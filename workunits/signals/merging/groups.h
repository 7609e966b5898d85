// Hits on their way to becoming signals. For merging's own use.

#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "workunits/signals/hit.h"

namespace chirpgrid {

struct Group {
  Hits own;  // Empty once another group has taken it in.
  Hits side_effects;
  bool straight = false;  // Two of its spikes line up as chance would hardly make them.

  [[nodiscard]] double evidence() const {
    double most = 0;
    for (const Hit& hit : own) most = std::max(most, hit.evidence());
    return most;
  }

  void add(Hit hit, Role role) {
    hit.role = role;
    (role == Role::kSideEffect ? side_effects : own).push_back(hit);
  }

  // The other's own hits get this role, or keep theirs.
  void take_in(Group& other, std::optional<Role> role = std::nullopt) {
    for (const Hit& hit : other.own) add(hit, role.value_or(hit.role));
    side_effects.insert(side_effects.end(), other.side_effects.begin(), other.side_effects.end());
    straight |= other.straight && role != Role::kSideEffect;
    other = {};
  }
};

using Groups = std::vector<Group>;

// Drops the empty ones, and puts the most evident first.
inline void tidy(Groups& groups) {
  std::erase_if(groups, [](const Group& group) { return group.own.empty(); });
  for (Group& group : groups) std::ranges::sort(group.own, more_evident);
  std::ranges::sort(
      groups, [](const Group& a, const Group& b) { return more_evident(a.own[0], b.own[0]); });
}

// The steps of merging, in their order. Hits come to each the most evident first.
Groups join_spikes(const Hits& spikes, double band_hz);
void add_series_hit(Groups& groups, const Hit& hit, double band_hz);
void absorb_fringes(Groups& groups, double band_hz);
void gather_crowds(Groups& groups);
void add_autocorrelation(Groups& groups, const Hit& hit);

}  // namespace chirpgrid
