#include "workunits/signals/linking.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "workunits/signals/merging/matching.h"

namespace chirpgrid {
namespace {

constexpr double kEraS = 300;  // Eras are stored.

double farthest_center_hz(double width_hz, double other_width_hz) {
  return 0.55 * (width_hz + other_width_hz);
}

}  // namespace

std::vector<PiecePeak> choose_central(std::vector<PiecePeak> nearby, double peak_s) {
  std::ranges::stable_sort(nearby, {}, [&](const PiecePeak& one) {
    return std::tuple(std::round(std::abs(one.time_s - peak_s) / kCentralStepS), -one.evidence,
                      one.unit);
  });
  nearby.resize(std::min<size_t>(nearby.size(), kCentralPieces));
  return nearby;
}

UnitExtent extent_of(const SearchedUnit& unit) {
  const v1::Band& band = unit.settings.band();
  const double duration_s = holds_spectra(unit.settings)
                                ? unit.frame.duration_s
                                : unit.settings.samples().count() / band.sample_rate_hz();
  return {unit.frame.start_s, duration_s, band.center_frequency_hz(), band.sample_rate_hz()};
}

bool are_neighbours(const UnitExtent& a, const UnitExtent& b) {
  return std::abs(a.center_hz - b.center_hz) <= farthest_center_hz(a.width_hz, b.width_hz) &&
         a.start_s + a.duration_s + kLongestGapS >= b.start_s &&
         b.start_s + b.duration_s + kLongestGapS >= a.start_s;
}

int64_t era_of(double start_s) { return std::llround(std::floor(start_s / kEraS)); }

Neighbourhood neighbourhood_of(const UnitExtent& unit, const LargestUnit& largest) {
  const double reach_hz = farthest_center_hz(unit.width_hz, largest.width_hz);
  return {era_of(unit.start_s - largest.duration_s - kLongestGapS),
          era_of(unit.start_s + unit.duration_s + kLongestGapS), unit.center_hz - reach_hz,
          unit.center_hz + reach_hz};
}

std::vector<std::pair<size_t, size_t>> matches_of(const std::vector<size_t>& seekers,
                                                  const std::vector<Hits>& these,
                                                  const std::vector<Hits>& those) {
  // A piece may lose a match to another of its unit, but never gains one by it. So the few that
  // seek far and wide can be tried alone first.
  if (2 * seekers.size() < these.size()) {
    std::vector<Hits> few;
    few.reserve(seekers.size());
    for (const size_t place : seekers) few.push_back(these[place]);
    if (match_signals(few, those).empty()) return {};
  }
  std::vector<std::pair<size_t, size_t>> matches = match_signals(these, those);
  std::erase_if(matches, [&](const auto& match) {
    return !std::ranges::binary_search(seekers, match.first);
  });
  return matches;
}

std::vector<PieceLink> find_links(double start_s, const std::vector<Hits>& pieces,
                                  const std::vector<size_t>& seekers,
                                  const std::vector<NeighbourUnit>& neighbours) {
  std::vector<PieceLink> links;
  // It walks away from the unit's own start, until every seeker has its links on that side.
  const auto seek_along = [&](ptrdiff_t next, ptrdiff_t end, ptrdiff_t step) {
    std::vector<int> starts_found(pieces.size());
    for (std::vector<size_t> seeking = seekers; next != end && !seeking.empty();) {
      std::set<size_t> finders;
      for (const double at_s = neighbours[next].start_s;
           next != end && neighbours[next].start_s == at_s; next += step) {
        for (const auto& [mine, other] : matches_of(seeking, pieces, neighbours[next].pieces())) {
          links.push_back({mine, static_cast<size_t>(next), other});
          finders.insert(mine);
        }
      }
      for (const size_t finder : finders) ++starts_found[finder];
      std::erase_if(seeking, [&](size_t seeker) { return starts_found[seeker] == kStartsLinked; });
    }
  };
  const ptrdiff_t alongside =
      std::ranges::lower_bound(neighbours, start_s, {}, &NeighbourUnit::start_s) -
      neighbours.begin();
  const ptrdiff_t later =
      std::ranges::upper_bound(neighbours, start_s, {}, &NeighbourUnit::start_s) -
      neighbours.begin();
  seek_along(alongside - 1, -1, -1);
  seek_along(alongside, later, 1);
  seek_along(later, std::ssize(neighbours), 1);
  return links;
}

}  // namespace chirpgrid
