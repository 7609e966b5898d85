#include "server/signals/joiner.h"

#include <deque>
#include <map>

#include "workunits/signals/merging/matching.h"
#include "workunits/signals/merging/summary.h"

namespace chirpgrid::server {
namespace {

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
  for (const auto& [piece, other] : linker_.relink(unlinked)) {
    unite({store::signal_of_piece(db_, piece), store::signal_of_piece(db_, other)});
  }
  std::vector<store::PieceId> loosened = linker_.take_loosened();
  for (const store::LinkedPiece& linked : unlinked) loosened.push_back(linked.piece);
  split_if_broken(loosened);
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
void Joiner::split_if_broken(const std::vector<store::PieceId>& loosened) {
  std::map<SignalId, std::set<store::PieceId>> by_signal;
  for (const store::PieceId piece : loosened) {
    by_signal[store::signal_of_piece(db_, piece)].insert(piece);
  }
  for (auto& [signal, pieces] : by_signal) {
    if (!are_joined(db_, std::move(pieces))) split(signal);
  }
}

// The part with the most evident piece keeps the id.
void Joiner::split(SignalId signal) {
  changed_.insert(signal);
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
  const std::vector<PlannedLinks> links = linker_.plan(place, unit.pieces);
  std::vector<store::PieceId> pieces;
  for (size_t i = 0; i < unit.pieces.size(); ++i) {
    std::set<SignalId>& ids = inherited[i];
    for (const store::PieceId other : links[i].outward)
      ids.insert(store::signal_of_piece(db_, other));
    for (const auto& link : links[i].inward) ids.insert(store::signal_of_piece(db_, link.second));
    const Hits& hits = unit.pieces[i];
    pieces.push_back(store::insert_piece(db_, unite(ids), hits, summarise(hits).signal));
  }
  linker_.link(place, pieces, links);
  split_if_broken(linker_.take_loosened());
}

void Joiner::finish() {
  for (const SignalId signal : std::exchange(changed_, {})) {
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
}

}  // namespace chirpgrid::server
