// Puts units' pieces of signals together in the database.

#pragma once

#include <set>
#include <vector>

#include "server/signals/linker.h"

namespace chirpgrid::server {

// A unit's signals, worked out without holding the database.
struct UnitSignals {
  UnitId unit{};
  std::optional<ResultId> result;  // None if the unit has lost its result.
  std::optional<RecordingId> recording;
  UnitExtent extent{};
  std::vector<Hits> pieces{};
};

// For one write transaction. The links do not depend on the order in which units come, so neither
// do the signals. Only their ids do.
class Joiner {
 public:
  Joiner(sqlite::Database& db, PieceCache& cache) : db_(db), linker_(db, cache) {}

  // Replaces what the unit gave before. It does nothing if the result has been overtaken.
  void replace(const UnitSignals& unit);

  // Writes the rows of the signals that have changed.
  void finish();

 private:
  void retire(UnitId unit);
  SignalId unite(const std::set<SignalId>& signals);
  void split_if_broken(const std::vector<store::PieceId>& loosened);
  void split(SignalId signal);
  std::vector<std::set<SignalId>> inherit_ids(const UnitSignals& unit);
  void insert(const UnitSignals& unit, std::vector<std::set<SignalId>> inherited);

  sqlite::Database& db_;
  Linker linker_;
  std::set<SignalId> changed_;
  std::set<SignalId> diminished_;  // Those of them that have lost a piece.
};

}  // namespace chirpgrid::server
