#pragma once

#include <array>
#include <compare>
#include <map>
#include <span>

#include "server/leaderboard/ranking.h"
#include "server/leaderboard/roster.h"

namespace chirpgrid::server {

enum class Period : uint8_t { kDay, kWeek, kMonth, kTotal, kRecent };
inline constexpr std::array kPeriods{Period::kDay, Period::kWeek, Period::kMonth, Period::kTotal,
                                     Period::kRecent};

// Whether it is a span of time that ends now. The score is then the microcredits granted in it.
constexpr bool is_window(Period period) { return period < Period::kTotal; }

struct RankingKey {
  store::Board board = store::Board::kAccount;
  ProjectId project = store::kAllProjects;
  Period period = Period::kTotal;

  auto operator<=>(const RankingKey&) const = default;
};

// The rankings that have been loaded, as of one entry of the ledger. Each call needs a read
// transaction that starts with construction or `catch_up`. After an exception it is of no use.
class Standings {
 public:
  Standings(sqlite::Database& db, Time now);

  // Takes in new entries, bans and names, and lets old grants fall out of the windows.
  void catch_up(Time now);
  [[nodiscard]] Time as_of() const { return now_; }

  // Those that are not loaded yet. The windows share one pass over the ledger.
  void load(std::span<const RankingKey> keys);
  const Ranking& ranking(const RankingKey& key);

  Roster& roster() { return roster_; }

 private:
  void take_in_new_entries();
  void move_windows();
  void add_to_window(Period window, const store::LedgerLine& line, Microcredits credit);
  void rescore(store::Board board, ProjectId project, int64_t subject);
  [[nodiscard]] int64_t start_of(Period window) const {
    return window_starts_.at(static_cast<size_t>(window));
  }

  sqlite::Database& db_;
  Time now_;
  int64_t last_entry_;
  std::array<int64_t, 3> window_starts_{};  // The last entry before each.
  Roster roster_;
  std::map<RankingKey, Ranking> rankings_;
};

}  // namespace chirpgrid::server
