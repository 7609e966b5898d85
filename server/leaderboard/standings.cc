#include "server/leaderboard/standings.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "server/credit/credit.h"

namespace chirpgrid::server {
namespace {

constexpr std::array kWindows{Period::kDay, Period::kWeek, Period::kMonth};
constexpr std::array<Seconds, 3> kWindowSpans{std::chrono::days(1), std::chrono::days(7),
                                              std::chrono::days(30)};

using Scores = std::vector<int64_t>;

int64_t& score_in(Scores& scores, int64_t subject) {
  if (subject >= std::ssize(scores)) scores.resize(subject + 1);
  return scores[subject];
}

int64_t lifetime_score(Period period, std::span<const store::Total> totals) {
  Microcredits credit = 0;
  for (const store::Total& total : totals) credit += total.credit;
  if (period == Period::kTotal || credit <= 0) return credit;
  constexpr double kStepsPerDoubling = 0x1p40;
  constexpr double kLevelOfNothing = -1100;  // Below the log2 of any positive double.
  const double level = std::max(recent_credit_level(totals), kLevelOfNothing);
  return 1 + std::llround((level - kLevelOfNothing) * kStepsPerDoubling);
}

// Calls `visit` with each board and project on which the line counts, and whom it pays there.
template <class Visit>
void for_each_payee(const store::LedgerLine& line, Visit visit) {
  for (size_t i = 0; i < line.subjects.size(); ++i) {
    if (line.subjects[i] == 0) continue;
    visit(store::kRankedBoards[i], store::kAllProjects, line.subjects[i]);
    visit(store::kRankedBoards[i], line.project, line.subjects[i]);
  }
}

}  // namespace

Standings::Standings(sqlite::Database& db, Time now)
    : db_(db), now_(now), last_entry_(store::last_ledger_id(db)), roster_(db) {
  move_windows();
}

void Standings::catch_up(Time now) {
  now_ = std::max(now_, now);
  roster_.catch_up([&](store::Board board, SubjectId subject, bool hidden) {
    for (auto& [key, loaded] : rankings_) {
      if (key.board == board) loaded.set_hidden(subject, hidden);
    }
  });
  take_in_new_entries();
  move_windows();
}

void Standings::load(std::span<const RankingKey> keys) {
  std::map<RankingKey, Scores> windows;
  int64_t earliest_start = last_entry_;
  for (const RankingKey& key : keys) {
    if (rankings_.contains(key)) continue;
    if (is_window(key.period)) {
      windows.try_emplace(key);
      earliest_start = std::min(earliest_start, start_of(key.period));
      continue;
    }
    Scores scores;
    store::for_each_subject(db_, key.board, key.project, [&](int64_t subject, auto totals) {
      score_in(scores, subject) = lifetime_score(key.period, totals);
    });
    rankings_.try_emplace(key, std::move(scores), roster_.hidden(key.board));
  }
  if (windows.empty()) return;
  store::for_each_line_after(db_, earliest_start, [&](const store::LedgerLine& line) {
    for (const Period window : kWindows) {
      if (line.grant_id <= start_of(window)) continue;
      for_each_payee(line, [&](store::Board board, ProjectId project, int64_t subject) {
        const auto found = windows.find({board, project, window});
        if (found != windows.end()) score_in(found->second, subject) += line.credit;
      });
    }
  });
  for (auto& [key, scores] : windows) {
    rankings_.try_emplace(key, std::move(scores), roster_.hidden(key.board));
  }
}

const Ranking& Standings::ranking(const RankingKey& key) {
  load({&key, 1});
  return rankings_.at(key);
}

void Standings::take_in_new_entries() {
  std::set<std::tuple<store::Board, ProjectId, int64_t>> paid;
  store::for_each_line_after(db_, last_entry_, [&](const store::LedgerLine& line) {
    last_entry_ = line.id;
    for (const Period window : kWindows) {
      if (line.grant_id > start_of(window)) add_to_window(window, line, line.credit);
    }
    for_each_payee(line, [&](auto... payee) { paid.emplace(payee...); });
  });
  for (const auto& [board, project, subject] : paid) rescore(board, project, subject);
}

void Standings::move_windows() {
  for (size_t i = 0; i < kWindows.size(); ++i) {
    const int64_t old_start = window_starts_[i];
    window_starts_[i] = store::last_ledger_id_at(db_, now_ - kWindowSpans[i], old_start);
    if (rankings_.empty()) continue;
    store::for_each_standing_grant(db_, old_start, window_starts_[i], [&](const auto& grant) {
      add_to_window(kWindows[i], grant, -grant.credit);
    });
  }
}

void Standings::add_to_window(Period window, const store::LedgerLine& line, Microcredits credit) {
  for_each_payee(line, [&](store::Board board, ProjectId project, int64_t subject) {
    const auto found = rankings_.find({board, project, window});
    if (found == rankings_.end()) return;
    found->second.set_score(subject, found->second.score(subject) + credit);
  });
}

void Standings::rescore(store::Board board, ProjectId project, int64_t subject) {
  std::vector<store::Total> totals;
  for (const Period period : {Period::kTotal, Period::kRecent}) {
    const auto found = rankings_.find({board, project, period});
    if (found == rankings_.end()) continue;
    if (totals.empty()) totals = store::totals_of(db_, board, subject, project);
    found->second.set_score(subject, lifetime_score(period, totals));
  }
}

}  // namespace chirpgrid::server
