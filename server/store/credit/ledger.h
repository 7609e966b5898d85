// The credit ledger, and the totals that follow from it.

#pragma once

#include <vector>

#include "common/sqlite.h"
#include "server/base/records.h"

namespace chirpgrid::server::store {

// The numbers are stored.
enum class Board : uint8_t { kProject = 0, kAccount = 1, kTeam = 2, kHost = 3, kModel = 4 };

inline constexpr ProjectId kAllProjects{};

struct LedgerEntry {
  ResultId result{};
  ProjectId project{};
  AccountId account{};
  TeamId team{};  // 0 for none.
  HostId host{};
  ModelId model{};
  Microcredits credit = 0;
  Time entered_at;
};

struct Total {
  Microcredits credit = 0;
  int64_t units = 0;
  double recent_credit = 0;  // Credits a day, as of recent_at.
  Time recent_at;
};

// The entry that would pay the result's credit now.
LedgerEntry new_grant(sqlite::Database& db, const ResultRow& result, Time now);
void append_to_ledger(sqlite::Database& db, const LedgerEntry& entry);
LedgerEntry grant_for(sqlite::Database& db, ResultId result);

void save_total(sqlite::Database& db, Board board, int64_t subject, ProjectId project,
                const Total& total);
// One for each project.
std::vector<Total> totals_of(sqlite::Database& db, Board board, int64_t subject,
                             ProjectId project = kAllProjects);

}  // namespace chirpgrid::server::store
