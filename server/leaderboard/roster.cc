#include "server/leaderboard/roster.h"

#include "server/store/accounts/accounts.h"

namespace chirpgrid::server {

using store::Board;

Roster::Roster(sqlite::Database& db) : db_(db), last_change_(store::last_listing_change(db)) {
  for (const Board board : {Board::kAccount, Board::kHost}) {
    for (const int64_t subject : store::hidden_subjects(db, board)) hidden_[board].insert(subject);
  }
}

void Roster::catch_up(const HiddenListener& on_change) {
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

void Roster::load_names(Board board) {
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

SubjectSet Roster::named_like(Board board, std::string_view part) {
  load_names(board);
  if (board != Board::kHost) return names_[board].containing(part);
  const SubjectSet accounts = names_[Board::kAccount].containing(part);
  SubjectSet hosts(owners_.size());
  for (SubjectId host = 1; host < owners_.size(); ++host) {
    hosts.add_if(accounts.contains(owners_[host]), host);
  }
  return hosts;
}

bool Roster::update_hidden(Board board, int64_t subject, const HiddenListener& on_change) {
  const bool is_hidden = store::listing_of(db_, board, subject).hidden;
  std::set<SubjectId>& ids = hidden_[board];
  const bool changed = is_hidden ? ids.insert(subject).second : ids.erase(subject) > 0;
  if (changed) on_change(board, subject, is_hidden);
  return changed;
}

}  // namespace chirpgrid::server
