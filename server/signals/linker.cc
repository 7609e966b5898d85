#include "server/signals/linker.h"

#include <functional>
#include <numeric>
#include <set>

namespace chirpgrid::server {
namespace {

constexpr size_t kMostCachedHits = 200'000;  // About 30 MB.

// The places of some of a unit's pieces among them all. Both are in order of their ids.
std::vector<size_t> places_of(const std::vector<store::PieceId>& some,
                              const std::vector<store::PieceId>& all) {
  std::vector<size_t> places;
  places.reserve(some.size());
  for (const store::PieceId id : some) {
    places.push_back(std::ranges::lower_bound(all, id) - all.begin());
  }
  return places;
}

// `starts_s` rise, and none comes twice.
TimeSpan reach_among(const std::vector<double>& starts_s, double own_s) {
  const auto [earlier_end, later] = std::equal_range(starts_s.begin(), starts_s.end(), own_s);
  TimeSpan reach = store::MergedUnit{}.reach;
  if (earlier_end - starts_s.begin() >= kStartsLinked) reach.first_s = earlier_end[-kStartsLinked];
  if (starts_s.end() - later >= kStartsLinked) reach.last_s = later[kStartsLinked - 1];
  return reach;
}

bool is_in_reach(TimeSpan reach, double start_s) {
  return start_s >= reach.first_s && start_s <= reach.last_s;
}

}  // namespace

const store::UnitPieces& PieceCache::pieces_of(sqlite::Database& db,
                                               const store::MergedUnit& unit) {
  // A result that falls and stands again gets new pieces.
  const std::pair key{unit.result, store::first_piece_of_unit(db, unit.unit)};
  auto place = units_.find(key);
  if (place == units_.end()) {
    place = units_.emplace(key, store::pieces_of_unit(db, unit.unit)).first;
    for (const Hits& hits : place->second.hits) hits_ += hits.size();
  }
  return place->second;
}

void PieceCache::trim() {
  if (hits_ > kMostCachedHits) *this = {};
}

Linker::Links Linker::seek(const store::MergedUnit& unit,
                           const std::vector<store::MergedUnit>& neighbours,
                           const std::vector<Hits>& pieces, const std::vector<size_t>& seekers) {
  std::vector<NeighbourUnit> others;
  for (const store::MergedUnit& neighbour : neighbours) {
    others.push_back(
        {neighbour.start_s, [&] { return std::cref(cache_.pieces_of(db_, neighbour).hits); }});
  }
  Links links(pieces.size());
  for (const PieceLink& link : find_links(unit.start_s, pieces, seekers, others)) {
    links[link.piece].push_back(
        cache_.pieces_of(db_, neighbours[link.neighbour]).ids[link.neighbour_piece]);
  }
  return links;
}

void Linker::keep_nearest_links(const store::MergedUnit& unit, store::PieceId piece) {
  const std::vector<store::Link> links = store::links_from(db_, piece);
  std::vector<double> starts_s;
  for (const store::Link& link : links) {
    if (starts_s.empty() || starts_s.back() != link.start_s) starts_s.push_back(link.start_s);
  }
  const TimeSpan reach = reach_among(starts_s, unit.start_s);
  store::set_reach(db_, piece, reach);
  for (const store::Link& link : links) {
    if (is_in_reach(reach, link.start_s)) continue;
    store::drop_link(db_, piece, link.other);
    loosened_.insert(loosened_.end(), {piece, link.other});
  }
}

std::vector<PlannedLinks> Linker::plan(const store::MergedUnit& unit,
                                       const std::vector<Hits>& pieces) {
  cache_.trim();
  const std::vector<store::MergedUnit> neighbours = store::merged_neighbours(db_, unit);
  // As the others will see them once they are stored.
  std::vector<Hits> own = pieces;
  for (Hits& hits : own) {
    std::erase_if(hits, [](const Hit& hit) { return hit.role == Role::kSideEffect; });
  }
  std::vector<size_t> all(own.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<PlannedLinks> planned;
  for (std::vector<store::PieceId>& others : seek(unit, neighbours, own, all)) {
    planned.push_back({.outward = std::move(others), .inward = {}});
  }
  for (const store::MergedUnit& neighbour : neighbours) {
    if (!is_in_reach(neighbour.reach, unit.start_s)) continue;
    const store::UnitPieces& theirs = cache_.pieces_of(db_, neighbour);
    const std::vector<size_t> seekers =
        places_of(store::pieces_reaching(db_, neighbour.unit, unit.start_s), theirs.ids);
    for (const auto& [other, mine] : matches_of(seekers, theirs.hits, own)) {
      planned[mine].inward.emplace_back(neighbour, theirs.ids[other]);
    }
  }
  return planned;
}

void Linker::link(const store::MergedUnit& unit, std::span<const store::PieceId> pieces,
                  std::span<const PlannedLinks> planned) {
  std::set<UnitId> touched{unit.unit};
  for (size_t i = 0; i < pieces.size(); ++i) {
    for (const store::PieceId other : planned[i].outward) store::add_link(db_, pieces[i], other);
    if (!planned[i].outward.empty()) keep_nearest_links(unit, pieces[i]);
    for (const auto& [neighbour, other] : planned[i].inward) {
      store::add_link(db_, other, pieces[i]);
      keep_nearest_links(neighbour, other);
      touched.insert(neighbour.unit);
    }
  }
  for (const UnitId id : touched) store::enclose_reaches(db_, id);
}

std::vector<std::pair<store::PieceId, store::PieceId>> Linker::relink(
    std::span<const store::LinkedPiece> pieces) {
  cache_.trim();
  std::map<UnitId, std::vector<store::PieceId>> by_unit;
  for (const store::LinkedPiece& linked : pieces) by_unit[linked.unit].push_back(linked.piece);
  std::vector<std::pair<store::PieceId, store::PieceId>> links;
  for (const auto& [id, ids] : by_unit) {
    const store::MergedUnit unit = store::find_merged_unit(db_, id).value();
    const store::UnitPieces& own = cache_.pieces_of(db_, unit);
    const std::vector<size_t> seekers = places_of(ids, own.ids);
    const Links found = seek(unit, store::merged_neighbours(db_, unit), own.hits, seekers);
    for (const size_t seeker : seekers) {
      for (const store::PieceId other : found[seeker]) {
        store::add_link(db_, own.ids[seeker], other);
        links.emplace_back(own.ids[seeker], other);
      }
      keep_nearest_links(unit, own.ids[seeker]);
    }
    store::enclose_reaches(db_, id);
  }
  return links;
}

}  // namespace chirpgrid::server
