// What the leaderboards read: the ledger in order, all totals, and who may be shown by which name.

#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/credit/ledger.h"

namespace chirpgrid::server::store {

inline constexpr std::array kRankedBoards{Board::kAccount, Board::kTeam, Board::kHost,
                                          Board::kModel};

struct LedgerLine {
  int64_t id = 0;
  int64_t grant_id = 0;  // Its own, or that of the grant which it reverses.
  ProjectId project{};
  std::array<int64_t, kRankedBoards.size()> subjects{};  // On each of those boards. 0 for no team.
  Microcredits credit = 0;
};

// For the connection that follows the ledger.
void keep_cache_small(sqlite::Database& db);

int64_t last_ledger_id(sqlite::Database& db);
// The last entry that is no later than `time`, or 0. Entries up to `known_earlier` are not read.
int64_t last_ledger_id_at(sqlite::Database& db, Time time, int64_t known_earlier);

using LineVisitor = std::function<void(const LedgerLine&)>;
void for_each_line_after(sqlite::Database& db, int64_t after_id, const LineVisitor& visit);
// The grants in (after_id, last_id] that have not been reversed.
void for_each_standing_grant(sqlite::Database& db, int64_t after_id, int64_t last_id,
                             const LineVisitor& visit);

// Each subject with its totals, as `totals_of` gives them.
void for_each_subject(sqlite::Database& db, Board board, ProjectId project,
                      const std::function<void(int64_t, std::span<const Total>)>& visit);

struct ListingChange {
  int64_t id = 0;
  Board board = Board::kAccount;  // Or kHost.
  int64_t subject = 0;
};
int64_t last_listing_change(sqlite::Database& db);
std::vector<ListingChange> listing_changes_after(sqlite::Database& db, int64_t after_id);

// The banned and the deleted, of accounts or of hosts.
std::vector<int64_t> hidden_subjects(sqlite::Database& db, Board board);

// In order of id. Not for hosts, whose names are private.
void for_each_name_after(sqlite::Database& db, Board board, int64_t after_id,
                         const std::function<void(int64_t, std::string_view)>& visit);
// The account of each host, in order of the hosts' ids.
void for_each_owner_after(sqlite::Database& db, int64_t after_host,
                          const std::function<void(int64_t host, int64_t account)>& visit);

// What anybody may know of a subject.
struct Listing {
  std::string name;
  bool hidden = false;
  AccountId owner{};
  TeamId team{};
  std::string team_name;
};
// One that does not exist is hidden.
Listing listing_of(sqlite::Database& db, Board board, int64_t subject);

// Of the host's devices, that with the most accepted results. 0 if it has none.
ModelId most_used_model(sqlite::Database& db, HostId host);

}  // namespace chirpgrid::server::store
