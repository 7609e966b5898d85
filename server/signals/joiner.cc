#include "server/signals/joiner.h"

#include <deque>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include "server/signals/label_matching.h"
#include "server/store/signals/labels.h"
#include "workunits/signals/merging/matching.h"
#include "workunits/signals/merging/summary.h"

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

// It looks outwards from the first, so it soon ends if they lie near one another and are joined.
bool are_joined(sqlite::Database& db, std::set<store::PieceId> pieces) {
  std::deque waiting{pieces.extract(pieces.begin()).value()};
  std::set reached{waiting.front()};
  for (; !pieces.empty() && !waiting.empty(); waiting.pop_front()) {
    for (const store::PieceId other : store::linked_pieces(db, waiting.front())) {
      if (reached.insert(other).second) waiting.push_back(other);
      pieces.erase(other);
    }
  }
  return pieces.empty();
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

Joiner::Links Joiner::seek(const store::MergedUnit& unit,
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

void Joiner::keep_nearest_links(const store::MergedUnit& unit, store::PieceId piece) {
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

// For each piece of a unit that is about to stand. Nothing is written.
std::vector<PlannedLinks> Joiner::plan(const store::MergedUnit& unit,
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

// Lets pieces that have lost a link look further.
void Joiner::relink(const std::vector<store::LinkedPiece>& pieces) {
  cache_.trim();
  std::map<UnitId, std::vector<store::PieceId>> by_unit;
  for (const store::LinkedPiece& linked : pieces) by_unit[linked.unit].push_back(linked.piece);
  for (const auto& [id, ids] : by_unit) {
    const store::MergedUnit unit = store::find_merged_unit(db_, id).value();
    const store::UnitPieces& own = cache_.pieces_of(db_, unit);
    const std::vector<size_t> seekers = places_of(ids, own.ids);
    const Links found = seek(unit, store::merged_neighbours(db_, unit), own.hits, seekers);
    for (const size_t seeker : seekers) {
      for (const store::PieceId other : found[seeker]) {
        store::add_link(db_, own.ids[seeker], other);
        unite({store::signal_of_piece(db_, own.ids[seeker]), store::signal_of_piece(db_, other)});
      }
      keep_nearest_links(unit, own.ids[seeker]);
      loosened_.push_back(own.ids[seeker]);
    }
    store::enclose_reaches(db_, id);
  }
}

void Joiner::replace(const UnitSignals& unit) {
  if (!store::claim_unmerged_unit(db_, unit.unit, unit.result)) return;
  retire(unit.unit);
  if (!unit.result) return;
  if (!unit.pieces.empty()) insert(unit, inherit_ids(unit));
  store::delete_retired_pieces(db_, unit.unit);
}

void Joiner::retire(UnitId unit) {
  const std::vector<store::LinkedPiece> unlinked = store::pieces_linked_with_unit(db_, unit);
  for (const SignalId signal : store::retire_pieces(db_, unit)) {
    changed_.insert(signal);
    diminished_.insert(signal);
  }
  relink(unlinked);
  split_if_broken();
}

// Gives the oldest, which takes in the others, or a new id if there are none.
SignalId Joiner::unite(const std::set<SignalId>& signals) {
  const SignalId oldest = signals.empty() ? store::new_signal_id(db_) : *signals.begin();
  for (const SignalId signal : signals) {
    if (signal != oldest) store::merge_signal_into(db_, signal, oldest);
  }
  changed_.insert(oldest);
  return oldest;
}

// A signal is still whole if those of its pieces that have lost a link are joined in other ways.
void Joiner::split_if_broken() {
  std::map<SignalId, std::set<store::PieceId>> by_signal;
  for (const store::PieceId piece : std::exchange(loosened_, {})) {
    by_signal[store::signal_of_piece(db_, piece)].insert(piece);
  }
  for (auto& [signal, pieces] : by_signal) {
    if (!are_joined(db_, std::move(pieces))) split(signal);
  }
}

// The part with the most evident piece keeps the id.
void Joiner::split(SignalId signal) {
  changed_.insert(signal);
  store::unsettle_labels(db_, signal);
  std::set<store::PieceId> reached;
  for (const store::PieceId first : store::standing_pieces(db_, signal)) {
    if (reached.contains(first)) continue;
    const SignalId id = reached.empty() ? signal : store::new_signal_id(db_);
    changed_.insert(id);
    reached.insert(first);
    for (std::vector<store::PieceId> waiting{first}; !waiting.empty();) {
      const store::PieceId piece = waiting.back();
      waiting.pop_back();
      if (id != signal) store::move_piece(db_, piece, id);
      for (const store::PieceId other : store::linked_pieces(db_, piece)) {
        if (reached.insert(other).second) waiting.push_back(other);
      }
    }
  }
}

// For each new piece, the ids that the unit's earlier result had for it.
std::vector<std::set<SignalId>> Joiner::inherit_ids(const UnitSignals& unit) {
  store::UnitPieces earlier = store::pieces_of_unit(db_, unit.unit);
  // Equal hits must still have an order.
  for (Hits& hits : earlier.hits) hits[0].unit = UnitId{};
  std::vector<std::set<SignalId>> ids(unit.pieces.size());
  std::set<SignalId> handed_on;
  for (const auto& [mine, other] : match_signals(unit.pieces, earlier.hits)) {
    const SignalId id = store::signal_of_piece(db_, earlier.ids[other]);
    const bool is_free = store::standing_pieces(db_, id, 1).empty();
    if (is_free && handed_on.insert(id).second) ids[mine].insert(id);
  }
  return ids;
}

void Joiner::insert(const UnitSignals& unit, std::vector<std::set<SignalId>> inherited) {
  const store::MergedUnit place{unit.extent, unit.unit, *unit.result, unit.recording};
  store::insert_merged_unit(db_, place);
  const std::vector<PlannedLinks> links = plan(place, unit.pieces);
  std::set<UnitId> touched{unit.unit};
  for (size_t i = 0; i < unit.pieces.size(); ++i) {
    std::set<SignalId>& ids = inherited[i];
    for (const store::PieceId other : links[i].outward)
      ids.insert(store::signal_of_piece(db_, other));
    for (const auto& link : links[i].inward) ids.insert(store::signal_of_piece(db_, link.second));
    const Hits& hits = unit.pieces[i];
    const store::PieceId piece = store::insert_piece(db_, unite(ids), hits, summarise(hits).signal);
    for (const store::PieceId other : links[i].outward) store::add_link(db_, piece, other);
    if (!links[i].outward.empty()) keep_nearest_links(place, piece);
    for (const auto& [neighbour, other] : links[i].inward) {
      store::add_link(db_, other, piece);
      keep_nearest_links(neighbour, other);
      touched.insert(neighbour.unit);
    }
  }
  for (const UnitId id : touched) store::enclose_reaches(db_, id);
  split_if_broken();
}

void Joiner::finish() {
  for (const SignalId signal : changed_) {
    const std::vector<store::PieceId> central = store::central_pieces(db_, signal);
    // A new piece may have the id of one that is gone, so a list proves nothing after a loss.
    const bool is_diminished = diminished_.erase(signal) > 0;
    if (central.empty()) {
      store::delete_signal(db_, signal);
    } else if (is_diminished || !store::update_signal_totals(db_, signal, central)) {
      Hits hits;
      for (const store::PieceId piece : central) {
        std::ranges::copy(store::hits_of_piece(db_, piece), std::back_inserter(hits));
      }
      store::save_signal(db_, signal, summarise(std::move(hits)), central);
    }
  }
  settle_labels(db_, std::exchange(changed_, {}));
}

}  // namespace chirpgrid::server
