#include "server/science/joiner.h"

#include "server/science/kinship.h"
#include "server/science/summary.h"

namespace chirpgrid::server {
namespace {

// For each of the unit's pieces, those of its neighbours that are of the same signal.
std::vector<std::vector<store::PieceId>> find_kin(sqlite::Database& db, const UnitSignals& unit,
                                                  const store::MergedUnit& place) {
  std::vector<std::vector<store::PieceId>> kin(unit.pieces.size());
  const double reach_s = unit.duration_s + kLongestGapS;
  for (const UnitId neighbour : store::merged_neighbours(db, place, reach_s, 1.1 * unit.width_hz)) {
    const store::UnitPieces theirs = store::pieces_of_unit(db, neighbour);
    for (const auto& [mine, other] : match_signals(unit.pieces, theirs.hits)) {
      kin[mine].push_back(theirs.ids[other]);
    }
  }
  return kin;
}

}  // namespace

void Joiner::replace(const UnitSignals& unit) {
  if (!store::claim_unmerged_unit(db_, unit.unit, unit.result)) return;
  for (const SignalId signal : store::retire_pieces(db_, unit.unit)) split_if_broken(signal);
  if (!unit.result) return;
  if (!unit.pieces.empty()) insert(unit, inherit_ids(unit));
  store::delete_retired_pieces(db_, unit.unit);
}

// The part with the most evident piece keeps the id.
void Joiner::split_if_broken(SignalId signal) {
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
  const store::MergedUnit place{unit.unit, *unit.result, unit.recording, unit.start_s,
                                unit.center_hz};
  store::insert_merged_unit(db_, place);
  const std::vector<std::vector<store::PieceId>> kin = find_kin(db_, unit, place);
  for (size_t i = 0; i < unit.pieces.size(); ++i) {
    std::set<SignalId>& ids = inherited[i];
    for (const store::PieceId other : kin[i]) ids.insert(store::signal_of_piece(db_, other));
    const SignalId oldest = ids.empty() ? store::new_signal_id(db_) : *ids.begin();
    for (const SignalId id : ids) {
      if (id != oldest) store::merge_signal_into(db_, id, oldest);
    }
    const Hits& hits = unit.pieces[i];
    const store::PieceId piece = store::insert_piece(db_, oldest, hits, summarise(hits).signal);
    for (const store::PieceId other : kin[i]) store::link_pieces(db_, piece, other);
    changed_.insert(oldest);
  }
}

void Joiner::finish() {
  for (const SignalId signal : std::exchange(changed_, {})) {
    Hits hits;
    for (const store::PieceId piece : store::central_pieces(db_, signal)) {
      const Hits more = store::hits_of_piece(db_, piece);
      hits.insert(hits.end(), more.begin(), more.end());
    }
    if (hits.empty()) {
      store::delete_signal(db_, signal);
    } else {
      store::save_signal(db_, signal, summarise(std::move(hits)));
    }
  }
}

}  // namespace chirpgrid::server
