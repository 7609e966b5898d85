#pragma once

#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "server/leaderboard/name_index.h"
#include "server/store/credit/standings.h"

namespace chirpgrid::server {

// Who is hidden from the boards, and what everybody is called. Each call needs a read transaction
// in which it has caught up.
class Roster {
 public:
  using HiddenListener = std::function<void(store::Board, SubjectId, bool hidden)>;

  explicit Roster(sqlite::Database& db);

  void catch_up(const HiddenListener& on_change);

  const std::set<SubjectId>& hidden(store::Board board) { return hidden_[board]; }

  // Reads the names that a search of this board needs, or those that are new.
  void load_names(store::Board board);
  // A host goes by its owner's name.
  SubjectSet named_like(store::Board board, std::string_view part);

 private:
  // Reads whether the subject is hidden, and returns true if that has changed.
  bool update_hidden(store::Board board, int64_t subject, const HiddenListener& on_change);

  sqlite::Database& db_;
  int64_t last_change_;
  std::map<store::Board, std::set<SubjectId>> hidden_;
  std::map<store::Board, NameIndex> names_;
  std::vector<SubjectId> owners_{0};  // By host.
};

}  // namespace chirpgrid::server
