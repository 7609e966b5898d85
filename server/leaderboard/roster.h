#pragma once

#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "server/leaderboard/name_index.h"
#include "server/store/accounts/accounts.h"
#include "server/store/credit/standings.h"

namespace chirpgrid::server {

// Who is hidden from the boards, and what everybody is called. Each call needs a read transaction
// in which it has caught up.
class Roster {
 public:
  using Board = store::Board;
  using HiddenListener = std::function<void(Board, SubjectId, bool hidden)>;

  explicit Roster(sqlite::Database& db) : db_(db), last_change_(store::last_listing_change(db)) {
    for (const Board board : {Board::kAccount, Board::kHost}) {
      for (const int64_t subject : store::hidden_subjects(db, board))
        hidden_[board].insert(subject);
    }
  }

  void catch_up(const HiddenListener& on_change) {
    for (const store::ListingChange& change : store::listing_changes_after(db_, last_change_)) {
      last_change_ = change.id;
      const bool toggled = update_hidden(change.board, change.subject, on_change);
      if (change.board == Board::kHost) continue;
      if (toggled && change.board == Board::kAccount) {
        for (const HostId host : store::hosts_of(db_, AccountId{change.subject})) {
          update_hidden(Board::kHost, number(host), on_change);
        }
      }
      NameIndex& names = names_[change.board];
      if (change.subject > names.last_id()) continue;
      names.set(change.subject, store::listing_of(db_, change.board, change.subject).name);
      if (names.is_mostly_stale()) names = {};
    }
  }

  const std::set<SubjectId>& hidden(Board board) { return hidden_[board]; }

  // Reads the names that a search of this board needs, or those that are new.
  void load_names(Board board) {
    if (board == Board::kHost) {
      board = Board::kAccount;
      store::for_each_owner_after(db_, std::ssize(owners_) - 1, [&](int64_t host, int64_t account) {
        owners_.resize(host + 1);
        owners_.back() = account;
      });
    }
    NameIndex& names = names_[board];
    store::for_each_name_after(db_, board, names.last_id(),
                               [&](int64_t id, std::string_view name) { names.set(id, name); });
  }

  // A host goes by its owner's name.
  SubjectSet named_like(Board board, std::string_view part) {
    load_names(board);
    if (board != Board::kHost) return names_[board].containing(part);
    const SubjectSet accounts = names_[Board::kAccount].containing(part);
    SubjectSet hosts(owners_.size());
    for (SubjectId host = 1; host < owners_.size(); ++host) {
      hosts.add_if(accounts.contains(owners_[host]), host);
    }
    return hosts;
  }

 private:
  // Reads whether the subject is hidden, and returns true if that has changed.
  bool update_hidden(Board board, int64_t subject, const HiddenListener& on_change) {
    const bool is_hidden = store::listing_of(db_, board, subject).hidden;
    std::set<SubjectId>& ids = hidden_[board];
    const bool changed = is_hidden ? ids.insert(subject).second : ids.erase(subject) > 0;
    if (changed) on_change(board, subject, is_hidden);
    return changed;
  }

  sqlite::Database& db_;
  int64_t last_change_;
  std::map<Board, std::set<SubjectId>> hidden_;
  std::map<Board, NameIndex> names_;
  std::vector<SubjectId> owners_{0};  // By host.
};

}  // namespace chirpgrid::server
